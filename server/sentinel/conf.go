package sentinel

import (
	"errors"
	"fmt"
	"math"
	"net"
	"net/netip"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"time"

	"redkite.dev/redkite/server/bus"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/managed"
	"redkite.dev/redkite/server/resp"
	"redkite.dev/redkite/server/topology"
	"redkite.dev/redkite/server/words"
)

// conf is what the sentinel lines say. It is never changed once it is shared.
type conf struct {
	id                string
	announceIP        string
	announcePort      int
	resolveHostnames  bool
	announceHostnames bool
	lockScripts       bool
	login             bus.Login // only shown: sentinels prove the group's secret to each other
	masters           map[string]masterConf
}

type masterConf struct {
	name, address string
	shared
	failoverTimeout  time.Duration
	parallelSyncs    int // only shown
	login            bus.Login
	notify, reconfig string
	knownReplicas    []string
}

// shared is the settings of which a group has one value.
type shared struct {
	Quorum    uint32
	DownAfter time.Duration
}

// An option is a setting of T, as text.
type option[T any] struct {
	name string
	get  func(*T) string
	set  func(*T, string) error
}

func text[T any](name string, field func(*T) *string) option[T] {
	return option[T]{name, func(t *T) string { return *field(t) }, func(t *T, value string) error {
		*field(t) = value
		return nil
	}}
}

func boolean[T any](name string, field func(*T) *bool) option[T] {
	return option[T]{name, func(t *T) string { return map[bool]string{true: "yes", false: "no"}[*field(t)] }, func(t *T, value string) error {
		if *field(t) = strings.EqualFold(value, "yes"); !*field(t) && !strings.EqualFold(value, "no") {
			return errors.New("must be yes or no")
		}
		return nil
	}}
}

// number is an option that is written in units, from least to most of them.
func number[T any, N int | uint32 | time.Duration](name string, unit N, least, most int64, field func(*T) *N) option[T] {
	return option[T]{name, func(t *T) string { return strconv.FormatInt(int64(*field(t)/unit), 10) }, func(t *T, value string) error {
		n, err := strconv.ParseInt(value, 10, 64)
		if err != nil || n < least || n > most {
			return fmt.Errorf("must be a number from %d to %d", least, most)
		}
		*field(t) = N(n) * unit
		return nil
	}}
}

var (
	// liveOptions are those of SENTINEL CONFIG.
	liveOptions = []option[conf]{
		boolean("resolve-hostnames", func(c *conf) *bool { return &c.resolveHostnames }),
		boolean("announce-hostnames", func(c *conf) *bool { return &c.announceHostnames }),
		text("announce-ip", func(c *conf) *string { return &c.announceIP }),
		number("announce-port", 1, 0, math.MaxUint16, func(c *conf) *int { return &c.announcePort }),
		text("sentinel-user", func(c *conf) *string { return &c.login.User }),
		text("sentinel-pass", func(c *conf) *string { return &c.login.Password }),
	}
	fileOptions = append([]option[conf]{
		text("myid", func(c *conf) *string { return &c.id }),
		boolean("deny-scripts-reconfig", func(c *conf) *bool { return &c.lockScripts }),
	}, liveOptions...)

	quorumOption  = number("quorum", 1, 1, math.MaxInt32, func(m *masterConf) *uint32 { return &m.Quorum })
	masterOptions = []option[masterConf]{
		number("down-after-milliseconds", time.Millisecond, 1, topology.MaxDownAfter.Milliseconds(), func(m *masterConf) *time.Duration { return &m.DownAfter }),
		number("failover-timeout", time.Millisecond, 1, math.MaxInt32, func(m *masterConf) *time.Duration { return &m.failoverTimeout }),
		number("parallel-syncs", 1, 0, math.MaxInt32, func(m *masterConf) *int { return &m.parallelSyncs }),
		text("auth-user", func(m *masterConf) *string { return &m.login.User }),
		text("auth-pass", func(m *masterConf) *string { return &m.login.Password }),
		text("notification-script", func(m *masterConf) *string { return &m.notify }),
		text("client-reconfig-script", func(m *masterConf) *string { return &m.reconfig }),
	}

	// meaningless are the lines that are accepted and ignored, with the number of their arguments.
	meaningless = map[string][2]int{
		"current-epoch": {1, 1}, "config-epoch": {2, 2}, "leader-epoch": {2, 2}, "known-sentinel": {3, 4},
		"rename-command": {3, 3}, "master-reboot-down-after-period": {2, 2},
	}

	wellFormedID = regexp.MustCompile(`^[0-9a-zA-Z]{40}$`)
)

func find[T any](options []option[T], name string) *option[T] {
	for i := range options {
		if strings.EqualFold(options[i].name, name) {
			return &options[i]
		}
	}
	return nil
}

func defaultConf() *conf { return &conf{lockScripts: true, masters: map[string]masterConf{}} }

func defaultMaster() masterConf {
	return masterConf{shared: shared{DownAfter: topology.DefaultDownAfter}, failoverTimeout: 3 * time.Minute, parallelSyncs: 1}
}

// parseConf takes the lines in any order, as Redis does: the process's own, then monitor, then the rest.
func parseConf(settings *config.Settings) (*conf, error) {
	if settings.MemberName != "" && len(settings.SentinelLines) > 0 {
		return nil, fmt.Errorf("%s: %w", settings.SentinelLines[0].Where, errManaged)
	}
	c := defaultConf()
	stage := func(name string) int {
		if find(fileOptions, name) != nil {
			return 0
		} else if name == "monitor" {
			return 1
		}
		return 2
	}
	for now := range 3 {
		for _, line := range settings.SentinelLines {
			if name := strings.ToLower(line.Args[0]); stage(name) == now {
				if err := c.apply(settings, name, line.Args[1:]); err != nil {
					return nil, fmt.Errorf("%s: sentinel %s: %s", line.Where, words.Quote(words.Name(name)), strings.TrimPrefix(err.Error(), "ERR "))
				}
			}
		}
	}
	return c, nil
}

const errNoSuchMaster = resp.Error("ERR No such master with that name")

func (c *conf) apply(settings *config.Settings, name string, args []string) error {
	own, ofMaster := find(fileOptions, name), find(masterOptions, name)
	knownReplica := name == "known-replica" || name == "known-slave"
	counts, ignored := meaningless[name]
	switch {
	case ignored && len(args) >= counts[0] && len(args) <= counts[1]:
		return nil
	case name == "myid" && len(args) == 1 && !wellFormedID.MatchString(args[0]):
		return errors.New("must be 40 letters and digits")
	case own != nil && len(args) == 1:
		return own.set(c, args[0])
	case name == "monitor" && len(args) == 4:
		return c.monitor(args[0], args[1], args[2], args[3])
	case ofMaster != nil && len(args) == 2, knownReplica && len(args) == 3:
	case ignored || own != nil || ofMaster != nil || knownReplica || name == "monitor":
		return errors.New("wrong number of arguments")
	default:
		return errors.New("unknown directive")
	}
	m, monitored := c.masters[args[0]]
	if !monitored {
		return errNoSuchMaster
	}
	var err error
	if knownReplica {
		var address string
		address, err = c.address(args[1], args[2])
		m.knownReplicas = append(m.knownReplicas, address)
	} else {
		err = m.set(settings, ofMaster, args[1])
	}
	c.masters[m.name] = m
	return err
}

func isScript(o *option[masterConf]) bool { return strings.HasSuffix(o.name, "-script") }

func (m *masterConf) set(settings *config.Settings, o *option[masterConf], value string) error {
	if isScript(o) && value != "" {
		value = settings.Path(value)
		if _, err := exec.LookPath(value); err != nil {
			return fmt.Errorf("the script must exist and be executable: %w", err)
		}
	}
	err := o.set(m, value)
	m.DownAfter = max(m.DownAfter, topology.MinDownAfter)
	return err
}

func (c *conf) monitor(name, host, port, quorum string) (err error) {
	m := defaultMaster()
	if quorumOption.set(&m, quorum) != nil {
		return resp.Error("ERR Quorum must be 1 or greater.")
	}
	if m.address, err = c.address(host, port); err != nil {
		return err
	}
	if !managed.IsWord(name) {
		return resp.Error("ERR A master's name has 1 to 255 bytes, and no blank or control character.")
	}
	if _, taken := c.masters[name]; taken {
		return resp.Error("ERR Duplicate master name.")
	}
	m.name = name
	c.masters[name] = m
	return nil
}

func (c *conf) address(host, port string) (string, error) {
	n, err := strconv.Atoi(port)
	if err != nil {
		return "", resp.Error("ERR Invalid port")
	} else if n < 1 || n > math.MaxUint16 {
		return "", resp.Error("ERR Invalid port number.")
	}
	if !isIP(host) && (!c.resolveHostnames || !managed.IsWord(host) || strings.ContainsAny(host, "[]:")) {
		return "", resp.Error("ERR Invalid IP address or hostname specified; a name needs resolve-hostnames yes")
	}
	return net.JoinHostPort(host, strconv.Itoa(n)), nil
}

func isIP(host string) bool {
	_, err := netip.ParseAddr(host)
	return err == nil && managed.IsWord(host) && !strings.ContainsAny(host, "[]")
}

// split returns the host and the port of an address that net.JoinHostPort made.
func split(address string) (host, port string) {
	host, port, _ = net.SplitHostPort(address)
	return host, port
}
