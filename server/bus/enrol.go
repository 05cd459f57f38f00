package bus

import (
	"cmp"
	"context"
	"errors"
	"net"
	"slices"

	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/dial"
	"redkite.dev/redkite/server/topology"
)

// Charter is what a process needs to take part in a group. It holds the secret, so it is never logged.
type Charter struct {
	Group  topology.Group
	Secret []byte
	Shard  topology.ShardID
	// Voters are the addresses of the group's voters, as last heard.
	Voters []string
	// Hints are the IP addresses and ports at which some of those names were last found.
	Hints map[string]string `json:",omitempty"`
}

// Request is what a sentinel asks of a data server.
type Request struct {
	// Offer, unless nil, binds a server that is in no group. One that is in this group takes only its
	// Voters, and one that is in another takes nothing.
	Offer *Charter
	// Reached is the host and port that the sentinel dialled. A server that becomes bound keeps it as
	// its Address.Name, except as replica-announce-ip and replica-announce-port say otherwise.
	// A server that has a member-name answers only to that, whoever had its IP address before.
	Reached string
	// Recall asks for Standing.Shard.
	Recall bool `json:",omitempty"`
	// Census asks for Standing.HighestDatabase.
	Census bool `json:",omitempty"`
	// Refill has a server that is Damaged set its files aside and start again, since another has the data.
	Refill bool `json:",omitempty"`
}

// Standing is a data server's account of itself, after it has acted on a Request.
type Standing struct {
	// Member is the id that the server has, or will have if this process is bound. It is never 0.
	Member topology.ID
	// Charter is nil while the server is in no group.
	Charter *Charter
	// Durability is what its settings ask for. The shard takes that of its primary.
	Durability topology.Durability
	// Upstream is the host and port of the server that it follows, or "".
	Upstream string
	// Replicas are the hosts and ports of those that follow it, in the group or not.
	Replicas []string
	// Holds says that it has loaded data that is the group's, and Damaged that it cannot load its own.
	Holds   bool `json:",omitempty"`
	Damaged bool `json:",omitempty"`
	// HighestDatabase is the last that holds keys, if it was asked.
	HighestDatabase int `json:",omitempty"`
	// Shard is the last record that it has saved, if it was asked and has one.
	Shard *topology.Shard `json:",omitempty"`

	// The rest is only shown to clients.

	RunID  string // as in INFO
	Offset int64  // of replication, as in INFO
	Linked bool   // its link to Upstream is up
	Hidden bool   // replica-announced is off
}

// Enroller is a data server's runtime, as sentinels see it.
type Enroller interface {
	// Enrol may be called from many goroutines. It returns only when a binding is durable. After an
	// error, as while the server loads its data, the sentinel asks again.
	Enrol(Request) (Standing, error)
}

// Login is a user of a data server. An empty User is the default one.
type Login struct{ User, Password string }

// MayReplicate admits the operator's and the members' accounts, and the users who may choose the server's primary, since enrolment gives no more than that.
func MayReplicate(engine *command.Engine) func(Login) error {
	return func(login Login) error {
		user := engine.Users.Authenticate(cmp.Or(login.User, "default"), []byte(login.Password))
		if user == nil {
			return errors.New("wrong user or password: check sentinel auth-user and auth-pass")
		}
		if user.Internal() {
			return nil
		}
		for _, name := range []string{"replicaof", "slaveof"} {
			args := [][]byte{[]byte(name), []byte("no"), []byte("one")}
			if spec := engine.Table.Declared(name); spec != nil && user.Check(spec.Request(args)) == nil {
				return nil
			}
		}
		return errors.New("the user of sentinel auth-user may run neither REPLICAOF nor SLAVEOF")
	}
}

// Caller makes Requests of one data server, over a connection that it keeps while they come every
// second. It is not safe for concurrent use.
type Caller struct {
	Dial    dial.Func
	Address string
	// Hints are tried before Address.
	Hints []string
	// LocalHost and RemoteHost are the ends of the latest connection.
	LocalHost, RemoteHost string
	wire                  *wire
}

// Enrol makes a request, and fills in its Reached. The connection ends with ctx.
func (c *Caller) Enrol(ctx context.Context, login Login, request Request) (standing Standing, err error) {
	request.Reached = c.Address
	if c.wire != nil {
		if standing, err = c.ask(login, request); err == nil {
			return standing, nil
		}
	}
	for _, at := range append(slices.Clone(c.Hints), c.Address) {
		var failure error
		if c.wire, failure = open(ctx, c.Dial, at); failure == nil {
			c.LocalHost, _, _ = net.SplitHostPort(c.wire.LocalAddr().String())
			c.RemoteHost, _, _ = net.SplitHostPort(c.wire.RemoteAddr().String())
			if standing, failure = c.ask(login, request); failure == nil {
				return standing, nil
			}
		}
		if !IsRefusal(err) || len(c.Hints) == 0 { // what a server said tells more than that a name is unknown
			err = failure
		}
	}
	return Standing{}, err
}

// IsRefusal reports whether an error of Enrol is the server's own answer.
func IsRefusal(err error) bool { return errors.As(err, new(refusal)) }

func (c *Caller) ask(login Login, request Request) (Standing, error) {
	answer, err := c.wire.ask(control{Request: &request, Login: &login})
	if err == nil && answer.Standing != nil {
		return *answer.Standing, nil
	}
	c.Close()
	return Standing{}, cmp.Or(err, errUnexpected)
}

var errUnexpected = errors.New("an unexpected frame")

// Close ends the connection, if there is one.
func (c *Caller) Close() {
	if c.wire != nil {
		c.wire.end()
		c.wire = nil
	}
}
