package main

import (
	"errors"
	"slices"
	"strings"

	"redkite.dev/redkite/test/servers"
)

// routingSuites measure what cluster mode adds to a command.
func (s settings) routingSuites() []suite {
	keys := s.stringKeys(0, 1, "")
	key := "key:" + numbered("rand", keys.count)
	get, set := pipelined("GET "+key), pipelined("SET "+key+" "+value)
	logged := []string{"--appendonly", "yes", "--appendfsync", "everysec"}
	return []suite{
		{name: "cluster/routing", rows: []row{
			clusterCost("GET, pipeline 32, persistence off", get, keys),
			clusterCost("SET, pipeline 32, persistence off", set, keys),
		}},
		{name: "cluster/routing-aof", args: logged, rows: []row{
			clusterCost("GET, pipeline 32, appendfsync everysec", get, keys, logged...),
			clusterCost("SET, pipeline 32, appendfsync everysec", set, keys, logged...),
		}},
	}
}

// clusterCost compares the suite's server with a cluster of one node, which has the same args. The two take
// turns, so that a slow spell of the machine falls on both.
func clusterCost(name string, t traffic, data dataset, args ...string) row {
	const turns = 5
	standalone := name + ", standalone"
	figures := []figure{{name: standalone, unit: cpuUnit}, {name: name + ", in a cluster", unit: cpuUnit, target: atMost(1.05).of("standalone", standalone)}}
	return row{figures: figures, data: []dataset{data}, alone: true, measure: func(s *subject) (_ []sample, err error) {
		node, err := s.settings.start(s.Program, serverCore, false, slices.Concat(args, []string{"--cluster-enabled", "yes"})...)
		if err != nil {
			return nil, err
		}
		defer func() { err = errors.Join(err, node.close()) }()
		if err := node.takeAllSlots(); err != nil {
			return nil, err
		}
		if err := node.ensure(data); err != nil {
			return nil, err
		}
		means := make([]sample, 2)
		for turn := range 2 * turns {
			cpu, _, err := []*subject{s, node}[turn%2].drive(t.brief())
			if err != nil {
				return nil, err
			}
			means[turn%2].value += cpu.value / turns
			means[turn%2].rate += cpu.rate / turns
		}
		return means, nil
	}}
}

func (s *subject) takeAllSlots() error {
	return servers.Until("the node serves every slot", func() bool {
		info, _ := s.call("CLUSTER", "INFO")
		if strings.Contains(info.Text, "cluster_slots_assigned:0") {
			_, _ = s.call("CLUSTER", "ADDSLOTSRANGE", "0", "16383") // the next look shows whether it worked
		}
		return strings.Contains(info.Text, "cluster_state:ok")
	})
}
