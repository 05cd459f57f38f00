package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"redkite.dev/redkite/load"
)

// mix is eight reads and two writes of keys that are written as KEY.
func mix(key string) string {
	return strings.ReplaceAll(strings.Repeat("GET KEY; GET KEY; GET KEY; GET KEY; SET KEY "+value+";", 2), "KEY", key)
}

// shapeSuites are mixed loads as applications make them, and the server at its extremes of size and age.
func (s settings) shapeSuites() []suite {
	n := s.size(1e6)
	keyed := func(prefix string) (traffic, dataset) {
		return pipelined(strings.TrimSuffix(mix(prefix+numbered("rand", n)), ";")).brief(), dataset{"SET " + prefix + numbered("seq", n) + " " + value, n}
	}
	plain, keys := keyed("key:")
	long, longKeys := keyed("tenant:acme-industries:service:checkout:region:eu-west-1:session:" + strings.Repeat("0f", 20) + ":")
	tagged, taggedKeys := keyed("{queue}:")
	skewed, resp3 := plain, plain
	skewed.commands, resp3.resp3 = strings.ReplaceAll(plain.commands, "{rand:", "{zipf:"), true
	expiring := pipelined("SET ttl:" + numbered("rand", 100*n) + " " + value + " PX {rand:100-300}")

	mixed := []row{
		speed("80% GET, 20% SET", times(2), plain).on(keys),
		speed("The same in RESP3", times(2), resp3).on(keys),
		speed("The same on Zipf's distribution", times(2), skewed).on(keys),
		speed("The same on keys of 118 bytes", times(2), long).on(longKeys),
		speed("The same under one hash tag", times(2), tagged).on(taggedKeys),
		speed("SET of keys that expire within 300 ms", times(2), expiring),
	}
	for _, clients := range []int{1, 10, 1000, 10_000} {
		t := unpipelined(plain.commands).from(int(s.size(int64(clients))))
		mixed = append(mixed, speed(fmt.Sprintf("80%% GET, 20%% SET, no pipeline, connections: %d", clients), times(1), t).on(keys).runs(3))
	}
	return []suite{
		{name: "shapes/mixed", args: []string{"--maxclients", "10100"}, rows: mixed},
		{name: "shapes/threads", cores: bothCores, args: []string{"--io-threads", "2"}, rows: []row{
			speed("80% GET, 20% SET, two cores, I/O threads on", times(2), plain).on(keys),
		}},
		{name: "shapes/idle", rows: []row{idle("CPU while idle with 1M keys").on(keys)}},
		{name: "shapes/size", rows: slices.Concat(s.atSize(5, baseline, baseline), s.atSize(50,
			atMost(1.2).of("5M", "GET at 5M keys"), atMost(1.2).of("5M", "Memory per key at 5M keys")))},
		{name: "shapes/churn", rows: []row{s.churn()}},
	}
}

func idle(name string) row {
	return single(name, "%", under(1, "%"), func(s *subject) (float64, error) {
		if _, err := s.settled(); err != nil {
			return 0, err
		}
		before, err := s.cpuTime()
		if err != nil {
			return 0, err
		}
		wait := 3 * time.Second / time.Duration(s.settings.shrink)
		time.Sleep(wait)
		after, err := s.cpuTime()
		return 100 * float64(after-before) / float64(wait), err
	}).runs(1)
}

func (s settings) atSize(millions int64, forTime, forMemory target) []row {
	data := s.stringKeys(0, millions, "")
	bytes := single(fmt.Sprintf("Memory per key at %dM keys", millions), "B", forMemory, func(s *subject) (float64, error) {
		resident, err := s.settled()
		return (resident - s.empty) / float64(data.count), err
	}).runs(1).on(data)
	get := speed(fmt.Sprintf("GET at %dM keys", millions), forTime, pipelined("GET key:"+numbered("rand", data.count))).on(data)
	bytes.alone, get.alone = true, true
	return []row{bytes, get}
}

// churn overwrites random keys with values whose size keeps changing, and then loads the same data afresh.
func (s settings) churn() row {
	keys := s.size(500_000)
	r := single(fmt.Sprintf("Memory after %v of churn, against a fresh load", s.churnFor), "x", under(1.2, "x"), func(sub *subject) (float64, error) {
		sizes := rand.New(rand.NewPCG(1, 1))
		for end := time.Now().Add(s.churnFor / time.Duration(s.shrink)); time.Now().Before(end); {
			// Each phase replaces a third of the keys, so the survivors of earlier ones stay scattered.
			var commands []string
			for typical := 16 << sizes.IntN(8); len(commands) < 16; {
				commands = append(commands, "SET key:"+numbered("rand", keys)+" "+strings.Repeat("v", typical/2+sizes.IntN(typical)))
			}
			spec := sub.spec(traffic{commands: strings.Join(commands, ";"), clients: 4, pipeline: 16})
			spec.Requests = keys * 2 / 5
			if _, _, err := sub.driveUntil(spec, func(load.Result) error { return nil }); err != nil {
				return 0, err
			}
			time.Sleep(time.Second / time.Duration(s.shrink))
		}
		churned, err := sub.settled()
		if err != nil {
			return 0, err
		}
		if _, err := sub.call("SAVE"); err != nil {
			return 0, err
		}
		if _, err := restart(sub); err != nil {
			return 0, err
		}
		fresh, err := sub.settled()
		return churned / fresh, err
	}).runs(1)
	r.alone = true
	return r
}
