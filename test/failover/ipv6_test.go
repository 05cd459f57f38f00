package failover

import (
	"net"
	"strconv"
	"testing"

	"redkite.dev/redkite/test/servers"
)

func TestFailoverOverIPv6(t *testing.T) {
	g := start(t, plan{downAfter: patient, place: func(p *servers.Process) {
		p.Addr, p.Args = net.JoinHostPort("::1", strconv.Itoa(p.Port)), append(p.Args, "--bind", "::1")
	}})
	w, old := g.write(), g.whole()
	old.Kill()
	g.successor(old)
	w.resumes("the kill")
	must(t, old.Start())
	w.audit()
}
