//go:build chaos && linux

package failover

import (
	"flag"
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"redkite.dev/redkite/test/servers"
)

var inside = flag.Bool("inside", false, "set by a test that has started itself in a network namespace")

// unshared gives a process a network namespace that has no name, and so ends with its processes.
func unshared(cmd *exec.Cmd) *exec.Cmd {
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET, Pdeathsig: syscall.SIGKILL}
	return cmd
}

// rerunInside runs a test again in an empty network namespace, from which nothing else can be reached.
func rerunInside(t *testing.T) {
	_, err := servers.Redkite.Path() // building may need the network
	must(t, err)
	cmd := unshared(exec.Command(os.Args[0], slices.Concat(os.Args[1:], []string{"-inside", "-test.run=^" + t.Name() + "$"})...))
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	if err := cmd.Run(); err != nil {
		t.Fatalf("in a network namespace, which takes root, iproute2 and nftables: %v", err)
	}
}

// A network is a bridge in the test's namespace, and a namespace on it for each server. The test reaches them all,
// whatever is cut between them.
type network struct {
	t     *testing.T
	hosts []*servers.Process
}

func newNetwork(t *testing.T) *network {
	if addresses, err := net.InterfaceAddrs(); err != nil || len(addresses) > 0 {
		t.Fatalf("this network namespace is not an empty one: %v, %v", addresses, err)
	}
	n := &network{t: t}
	// A bridge with no address of its own changes it as ports are added.
	n.run("link set lo up\nlink add name hub address 02:00:00:00:00:fe type bridge\n"+
		"address add 192.0.2.254/24 dev hub\nlink set hub up\n", "ip", "-batch", "-")
	return n
}

func (n *network) run(input string, argv ...string) {
	n.t.Helper()
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Stdin = strings.NewReader(input)
	if output, err := cmd.CombinedOutput(); err != nil {
		n.t.Fatalf("%s: %v\n%s\n%s", cmd, err, input, output)
	}
}

func (n *network) runOn(p *servers.Process, input string, argv ...string) {
	n.t.Helper()
	n.run(input, slices.Concat(p.Wrapper, argv)...)
}

// place gives a server a namespace, which another process keeps while the server is dead.
func (n *network) place(p *servers.Process) {
	keeper := unshared(exec.Command("sleep", "infinity"))
	must(n.t, keeper.Start())
	n.t.Cleanup(func() {
		must(n.t, keeper.Process.Kill())
		_ = keeper.Wait() // it reports the kill
	})
	n.hosts = append(n.hosts, p)
	pid, ip := strconv.Itoa(keeper.Process.Pid), fmt.Sprint("192.0.2.", len(n.hosts))
	p.Wrapper, p.Addr = []string{"nsenter", "--net", "--target", pid}, fmt.Sprint(ip, ":", p.Port)
	p.Args = append(p.Args, "--bind", ip, "--protected-mode", "no")
	n.run(fmt.Sprintf("link add name port%d type veth peer name eth0 netns %s\nlink set port%[1]d master hub up\n",
		len(n.hosts), pid), "ip", "-batch", "-")
	n.runOn(p, "link set lo up\naddress add "+ip+"/24 dev eth0\nlink set eth0 up\n", "ip", "-batch", "-")
	n.runOn(p, "add table ip faults\nadd chain ip faults cuts { type filter hook input priority 0; }\n", "nft", "-f", "-")
}

// What becomes of a packet that is cut.
const (
	silence = "drop"
	// refusal makes a server that still serves its clients look dead at once.
	refusal = "reject with tcp reset"
)

// cut stops packets in one direction.
func (n *network) cut(from, to []*servers.Process, verdict string) {
	var rules strings.Builder
	for _, p := range from {
		fmt.Fprintf(&rules, "add rule ip faults cuts ip saddr %s ip protocol tcp %s\n", host(p), verdict)
	}
	for _, p := range to {
		n.runOn(p, rules.String(), "nft", "-f", "-")
	}
}

func (n *network) heal() {
	for _, p := range n.hosts {
		n.runOn(p, "", "nft", "flush chain ip faults cuts")
	}
}
