// Package managed runs groups of real processes as an operator would, through the Ops of package admin.
//
// As in Kubernetes, every pod of a kind has the same ports and an IP address of its own, here on loopback.
// A pod's name is its first address, so that clients can follow it, unless Options.NoDNS is set.
package managed

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"redkite.dev/redkite/client"
	"redkite.dev/redkite/server/acl"
	"redkite.dev/redkite/server/admin"
	"redkite.dev/redkite/test/servers"
)

const operatorPassword = "the operator's"

// Pod is a data server or a voter. It is an admin.Conn with the operator's account.
type Pod struct {
	*servers.Process
	Name  string
	group *Group
	args  []string
}

var lastIP atomic.Uint32

// NewIP returns a loopback address that no pod has had.
func NewIP() string {
	n := lastIP.Add(1)
	return fmt.Sprintf("127.1.%d.%d", n/250, n%250+1)
}

// IP returns the pod's present address.
func (p *Pod) IP() string {
	host, _, _ := net.SplitHostPort(p.Addr)
	return host
}

// Address returns the pod's name and port.
func (p *Pod) Address() string { return net.JoinHostPort(p.Name, strconv.Itoa(p.Port)) }

// StartAt starts a pod that does not run at an IP address.
func (p *Pod) StartAt(ip string) {
	p.group.t.Helper()
	p.group.places.Lock()
	p.Addr = net.JoinHostPort(ip, strconv.Itoa(p.Port))
	p.group.places.Unlock()
	p.Args = slices.Concat(p.args, []string{"--bind", ip, "--machine-id", p.Name})
	p.Env = []string{"REDKITE_MEMBER_NAME=" + p.Name, "REDKITE_MEMBER_IP=" + ip, "GODEBUG=netdns=go"}
	p.group.must(p.Start())
	servers.Eventually(p.group.t, p.Name+" has loaded", func() bool { return !slices.Contains([]string{"starting", "loading"}, p.Readiness()) })
}

// Revive starts a pod that does not run at the address that it had.
func (p *Pod) Revive() {
	p.group.t.Helper()
	p.StartAt(p.IP())
}

// LoseVolume kills the pod and empties its directory.
func (p *Pod) LoseVolume() {
	p.group.t.Helper()
	p.Kill()
	p.group.must(os.RemoveAll(p.Dir))
	p.group.must(os.Mkdir(p.Dir, 0o755))
}

// Do implements admin.Conn.
func (p *Pod) Do(_ context.Context, args ...string) ([]byte, error) {
	operator := client.Options{Addr: p.Addr, User: acl.OperatorName, Password: operatorPassword, Timeout: servers.Patience}
	return servers.Order(operator.Dial, args...)
}

// Client connects as the application.
func (p *Pod) Client() servers.Client {
	p.group.t.Helper()
	c := p.Connect(p.group.t)
	if password := p.group.Password; password != "" {
		c.Must("AUTH", password)
	}
	return c
}

// Call makes a call until it is answered with anything but TryAgain, and wants that to be a success.
func Call[Request, Answer any](p *Pod, op admin.Op[Request, Answer], request Request) Answer {
	p.group.t.Helper()
	answer, err := Try(p, op, request)
	if err != nil {
		p.group.t.Fatalf("%s on %s: %v", op.Name, p.Name, err)
	}
	return answer
}

// Try is Call for one that may be refused.
func Try[Request, Answer any](p *Pod, op admin.Op[Request, Answer], request Request) (answer Answer, err error) {
	_ = servers.Until(op.Name+" is answered", func() bool { // the last answer tells more
		answer, err = op.Call(context.Background(), p, request)
		return err == nil || admin.Refused.Is(err) || admin.Unsupported.Is(err)
	})
	return answer, err
}

// Describe returns the pod's account of itself.
func (p *Pod) Describe() admin.Process {
	p.group.t.Helper()
	return Call(p, admin.Describe, admin.None{})
}

// AwaitStanding waits until the pod has a standing, and is not loading.
func (p *Pod) AwaitStanding(want admin.Standing) (process admin.Process) {
	p.group.t.Helper()
	servers.Eventually(p.group.t, p.Name+" is "+string(want), func() bool {
		process = p.Describe()
		return process.Standing == want && (process.Data == nil || !process.Data.Loading)
	})
	return process
}

// SetAside has a pod that was removed set its files aside, and waits until it is back with nothing.
func (p *Pod) SetAside() {
	p.group.t.Helper()
	Call(p, admin.SetAside, admin.SetAsideOrder{RunID: p.AwaitStanding(admin.Removed).RunID})
	if data := p.AwaitStanding(admin.Unassigned).Data; !data.Blank {
		p.group.t.Fatalf("%s has %+v", p.Name, data)
	}
}

// Readiness returns "ok", or why /readyz fails.
func (p *Pod) Readiness() string {
	probe := http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: servers.Patience}
	response, err := probe.Get("http://" + net.JoinHostPort(p.IP(), strconv.Itoa(p.group.Ports.HTTP)) + "/readyz")
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		return err.Error()
	}
	return strings.TrimSpace(string(text))
}
