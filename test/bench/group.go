package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"redkite.dev/redkite/client"
	"redkite.dev/redkite/test/servers"
)

// downAfter is down-after-milliseconds and cluster-node-timeout, for Redkite and Redis alike.
const downAfter = "1000"

// A group is a shard that can fail over, and whatever else that takes.
type group struct {
	primary  *subject
	replicas []*subject
	// witness tells clients who leads. No fault touches it.
	witness   *servers.Process
	clustered bool
	processes []*servers.Process
}

func (s *subject) isRedkite() bool { return s.Program.Name == s.settings.programs[0].Name }

func (g *group) close() (err error) {
	for _, p := range g.processes {
		err = errors.Join(err, p.Close())
	}
	return err
}

// member starts a server of the same program as like. It has a log with the default appendfsync, and in
// Redkite a machine-id of its own.
func (g *group) member(like *subject, where cores, args ...string) (*subject, error) {
	args = append(args, "--appendonly", "yes")
	if like.isRedkite() {
		args = append(args, "--machine-id", strconv.Itoa(len(g.processes)))
	}
	member, err := like.settings.start(like.Program, where, false, args...)
	if err == nil {
		g.processes = append(g.processes, member.Process)
	}
	return member, err
}

// formSentinel starts a primary, its replicas and three sentinels.
func (g *group) formSentinel(like *subject, replicas int, primaryOn, restOn cores) (err error) {
	if g.primary, err = g.member(like, primaryOn); err != nil {
		return err
	}
	for range replicas {
		replica, err := g.member(like, restOn, "--replicaof", "127.0.0.1", strconv.Itoa(g.primary.Port))
		if err != nil {
			return err
		}
		g.replicas = append(g.replicas, replica)
	}
	if err := g.awaitLinks(); err != nil {
		return err
	}
	conf := fmt.Sprintf("sentinel monitor m 127.0.0.1 %d 2\nsentinel down-after-milliseconds m %s\n", g.primary.Port, downAfter)
	for range 3 {
		if g.witness, err = servers.New(like.Program); err != nil {
			return err
		}
		g.processes = append(g.processes, g.witness)
		path := filepath.Join(g.witness.Dir, "sentinel.conf")
		g.witness.Args, g.witness.Wrapper = []string{path, "--sentinel"}, []string{"taskset", "-c", like.settings.cpuList(restOn)}
		if err := errors.Join(os.WriteFile(path, []byte(conf), 0o600), g.witness.Start()); err != nil {
			return err
		}
	}
	return servers.Until("each sentinel knows the others, and that the replicas can lead", func() bool {
		return !slices.ContainsFunc(g.processes[1+replicas:], func(sentinel *servers.Process) bool {
			return !strings.HasPrefix(ask(sentinel, "SENTINEL", "CKQUORUM", "m").Text, "OK 3 ") ||
				strings.Count(ask(sentinel, "SENTINEL", "REPLICAS", "m").String(), `"ok"`) != replicas
		})
	})
}

// formCluster starts three shards with a replica each. The group's is that of slot 0.
func (g *group) formCluster(like *subject) error {
	g.clustered = true
	create := []string{"--cluster-yes", "--cluster-replicas", "1", "--cluster", "create"}
	var nodes []*subject
	for range 6 {
		node, err := g.member(like, bothCores, "--cluster-enabled", "yes", "--cluster-node-timeout", downAfter)
		if err != nil {
			return err
		}
		nodes, create = append(nodes, node), append(create, node.Addr)
	}
	cli, err := servers.Tool("redis", "redis-cli")
	if err != nil {
		return err
	}
	if output, err := exec.Command(cli, create...).CombinedOutput(); err != nil {
		return fmt.Errorf("redis-cli --cluster create: %w\n%s", err, output)
	}
	g.witness = nodes[2].Process
	// Redis lists a replica only once it has been sent something.
	err = servers.Until("the shard has a replica, and the cluster its voters", func() bool {
		ask(nodes[0].Process, "SET", firstSlotTag, "")
		ports := g.shardPorts()
		if len(ports) != 2 || slices.ContainsFunc(nodes, func(node *subject) bool { return !node.settledInCluster() }) {
			return false
		}
		at := func(port int) *subject {
			return nodes[slices.IndexFunc(nodes, func(n *subject) bool { return n.Port == port })]
		}
		g.primary, g.replicas = at(ports[0]), []*subject{at(ports[1])}
		return true
	})
	if err != nil {
		return err
	}
	return g.awaitLinks()
}

func (s *subject) settledInCluster() bool {
	conn, err := s.Dial()
	if err != nil {
		return false
	}
	defer conn.Close()
	state, _ := conn.Do("CLUSTER", "INFO")
	info, _ := conn.Info("replication", "cluster")
	return strings.Contains(state.Text, "cluster_state:ok") &&
		info["group_in_sync"] == info["group_members"] && info["cluster_voters"] == info["cluster_voters_wanted"]
}

func (g *group) awaitLinks() (err error) {
	for _, replica := range g.replicas {
		err = errors.Join(err, replica.await("replication", "master_link_status", "up"))
	}
	return err
}

// firstSlotTag hashes to slot 0.
const firstSlotTag = "{06S}"

// shardPorts returns the port of the primary as the witness has it, and in a cluster then those of its replicas.
func (g *group) shardPorts() (ports []int) {
	if !g.clustered {
		if address := ask(g.witness, "SENTINEL", "GET-MASTER-ADDR-BY-NAME", "m").Elems; len(address) == 2 {
			port, _ := strconv.Atoi(address[1].Text)
			return []int{port}
		}
		return nil
	}
	for _, slots := range ask(g.witness, "CLUSTER", "SLOTS").Elems {
		if slots.Elems[0].Int() == 0 {
			for _, node := range slots.Elems[2:] {
				ports = append(ports, int(node.Elems[1].Int()))
			}
		}
	}
	return ports
}

// ask returns the zero reply if the server gives none.
func ask(p *servers.Process, args ...string) client.Reply {
	reply, _ := (&subject{Process: p}).call(args...)
	return reply
}
