//go:build chaos && linux

// Package storm brings faults on real servers, each in a network namespace of its own, and checks that
// what their clients saw fits one order. It touches no namespace but those that it made.
package storm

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

// RerunInside runs a test again in an empty network namespace, from which nothing else can be reached,
// and reports true. In that second run it only reports false.
func RerunInside(t *testing.T) bool {
	if *inside {
		return false
	}
	_, err := servers.Redkite.Path() // building may need the network
	must(t, err)
	cmd := unshared(exec.Command(os.Args[0], slices.Concat(os.Args[1:], []string{"-inside", "-test.run=^" + t.Name() + "$"})...))
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	if err := cmd.Run(); err != nil {
		t.Fatalf("in a network namespace, which takes root, iproute2 and nftables: %v", err)
	}
	return true
}

// A Network is a bridge in the test's namespace, and a namespace on it for each server. The test reaches them all,
// whatever is cut between them.
type Network struct {
	t     *testing.T
	Hosts []*servers.Process
}

// NewNetwork is for a test that has been RerunInside.
func NewNetwork(t *testing.T) *Network {
	if addresses, err := net.InterfaceAddrs(); err != nil || len(addresses) > 0 {
		t.Fatalf("this network namespace is not an empty one: %v, %v", addresses, err)
	}
	n := &Network{t: t}
	// A bridge with no address of its own changes it as ports are added.
	n.run("link set lo up\nlink add name hub address 02:00:00:00:00:fe type bridge\n"+
		"address add 192.0.2.254/24 dev hub\nlink set hub up\n", "ip", "-batch", "-")
	return n
}

func (n *Network) run(input string, argv ...string) {
	n.t.Helper()
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Stdin = strings.NewReader(input)
	if output, err := cmd.CombinedOutput(); err != nil {
		n.t.Fatalf("%s: %v\n%s\n%s", cmd, err, input, output)
	}
}

func (n *Network) runOn(p *servers.Process, input string, argv ...string) {
	n.t.Helper()
	n.run(input, slices.Concat(p.Wrapper, argv)...)
}

// Place gives a server a namespace, which another process keeps while the server is dead.
func (n *Network) Place(p *servers.Process) {
	keeper := unshared(exec.Command("sleep", "infinity"))
	must(n.t, keeper.Start())
	n.t.Cleanup(func() {
		must(n.t, keeper.Process.Kill())
		_ = keeper.Wait() // it reports the kill
	})
	n.Hosts = append(n.Hosts, p)
	pid, ip := strconv.Itoa(keeper.Process.Pid), fmt.Sprint("192.0.2.", len(n.Hosts))
	p.Wrapper, p.Addr = []string{"nsenter", "--net", "--target", pid}, fmt.Sprint(ip, ":", p.Port)
	p.Args = append(p.Args, "--bind", ip, "--protected-mode", "no")
	n.run(fmt.Sprintf("link add name port%d type veth peer name eth0 netns %s\nlink set port%[1]d master hub up\n",
		len(n.Hosts), pid), "ip", "-batch", "-")
	n.runOn(p, "link set lo up\naddress add "+ip+"/24 dev eth0\nlink set eth0 up\n", "ip", "-batch", "-")
	n.runOn(p, "add table ip faults\nadd chain ip faults cuts { type filter hook input priority 0; }\n", "nft", "-f", "-")
}

// What becomes of a packet that is cut.
const (
	Silence = "drop"
	// Refusal makes a server that still serves its clients look dead at once.
	Refusal = "reject with tcp reset"
)

// Cut stops packets in one direction.
func (n *Network) Cut(from, to []*servers.Process, verdict string) {
	var rules strings.Builder
	for _, p := range from {
		fmt.Fprintf(&rules, "add rule ip faults cuts ip saddr %s ip protocol tcp %s\n", p.Host(), verdict)
	}
	for _, p := range to {
		n.runOn(p, rules.String(), "nft", "-f", "-")
	}
}

// Heal undoes every Cut.
func (n *Network) Heal() {
	for _, p := range n.Hosts {
		n.runOn(p, "", "nft", "flush chain ip faults cuts")
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
