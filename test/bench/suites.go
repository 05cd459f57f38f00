package main

import (
	"fmt"
	"slices"
	"strings"
)

const (
	value       = "0123456789abcdef"
	randomValue = "val:{rand:0-999999999999}"
)

// stringKeys are the 16-byte keys from the from-th to the to-th million, with random 16-byte values.
func (s settings) stringKeys(from, to int64, options string) dataset {
	first, end := from*s.size(1e6), to*s.size(1e6)
	return dataset{fmt.Sprintf("SET key:{seq:%d-%012d} %s %s", first, end-1, randomValue, options), end - first}
}

// stringSteps lead to 1, 3 and 5 million keys.
func (s settings) stringSteps(options string) []dataset {
	return []dataset{s.stringKeys(0, 1, options), s.stringKeys(1, 3, options), s.stringKeys(3, 5, options)}
}

// sections returns every row of the benchmark.
func (s settings) sections() []section {
	var (
		key        = "key:" + numbered("rand", 5*s.size(1e6))
		get, set   = "GET " + key, "SET " + key + " " + value
		mostlyGets = unpipelined(strings.Repeat(get+";", 9) + set).timing("GET")
		keys       = s.stringSteps("")
		withTTL    = s.stringSteps("EX 100000")
		hugeSet    = dataset{"SADD huge m" + numbered("seq", s.size(1e6)), s.size(1e6)}
		appendOnly = []string{"--appendonly", "yes", "--appendfsync", "everysec"}
		mixed      = s.mixedKeys()
		setMixed   = pipelined("SET key:" + numbered("rand", mixed[0].count) + " " + value)
	)
	const withoutLog = "90% GET, 10% SET, persistence off: GET's p99"

	core := []suite{
		{name: "core/strings", rows: []row{
			residentMemory("Resident memory, 1M keys").on(keys[:1]...),
			residentMemory("Resident memory, 3M keys").on(keys[:2]...),
			residentMemory("Resident memory, 5M keys").on(keys...),
			speed("GET, pipeline 32", times(2), pipelined(get)).on(keys...),
			speed("SET, pipeline 32", times(2), pipelined(set)).on(keys...),
			speedAndP99("GET, no pipeline", faster, unpipelined(get)).on(keys...),
			speedAndP99("SET, no pipeline", faster, unpipelined(set)).on(keys...),
			p99(withoutLog, baseline, mostlyGets).on(keys...),
			snapshotMemory("Extra memory during a snapshot under write load", pipelined(set)).on(keys...),
		}},
		{name: "core/ttl", rows: []row{
			residentMemory("Resident memory, 1M keys with a TTL").on(withTTL[:1]...),
			residentMemory("Resident memory, 3M keys with a TTL").on(withTTL[:2]...),
			residentMemory("Resident memory, 5M keys with a TTL").on(withTTL...),
		}},
		{name: "core/aof", args: appendOnly, rows: []row{
			speed("SET, appendfsync everysec, pipeline 32", times(2), pipelined(set)).on(keys...),
			speed("SET, appendfsync always, no pipeline", times(1), unpipelined(set)).on(keys...).with("appendfsync", "always"),
			safely(p99("90% GET, 10% SET, Safe: GET's p99", atMost(2).of("persistence off", withoutLog), mostlyGets).on(keys...)),
		}},
		{name: "core/release", rows: []row{
			memoryAfterFlush("Memory kept 5 s after FLUSHALL of 100,000 values of 2 KB", s.values("2KB", 2<<10, 100_000)),
		}},
		{name: "core/scaling", rows: []row{
			inProcess("Commands in-process", "plain", 1.7),
			inProcess("Commands in-process with the journal", "journal", 1.5),
		}},
	}

	engine := []suite{
		{name: "engine/values", rows: slices.Concat(
			s.valueRows("1KB", 1<<10, 100_000, pipelined("")),
			s.valueRows("100KB", 100<<10, 2000, unpipelined("")),
			s.valueRows("10MB", 10<<20, 20, unpipelined("").from(4)),
		)},
		{name: "engine/pubsub", rows: []row{fanOut("PUBLISH to 100 subscribers, pipeline 32", 100)}},
		{name: "engine/tls", tls: true, rows: []row{
			speed("GET over TLS, pipeline 32", times(1), pipelined("GET key:"+numbered("rand", keys[0].count)).brief()).on(keys[0]),
			speed("GET over TLS, no pipeline", times(1), unpipelined("GET key:"+numbered("rand", keys[0].count)).brief()).on(keys[0]),
		}},
		{name: "engine/eviction", rows: []row{
			missRate("Miss rate on a Zipf load, allkeys-lru", "allkeys-lru"),
			missRate("Miss rate on a Zipf load, allkeys-lfu", "allkeys-lfu"),
		}},
		{name: "engine/keyspace", rows: []row{
			speed("MGET of 10 keys, pipeline 32", times(1), pipelined("MGET"+strings.Repeat(" "+key, 10)).brief()).on(keys...),
			stall("Worst GET during KEYS on 5M keys", get, "KEYS", "*77777").on(keys...),
			stall("Worst GET during DEL of a set of 1M", get, "DEL", "huge").on(append(slices.Clone(keys), hugeSet)...),
			stall("Worst GET during FLUSHALL of 5M keys", get, "FLUSHALL").on(keys...),
		}},
	}

	data := []suite{
		{name: "data/files", cores: bothCores, rows: []row{
			wallTime("Save 5M mixed keys", save).on(mixed...),
			wallTime("Load 5M mixed keys", loadSnapshot).on(mixed...),
			wallTime("Full sync of 5M mixed keys", fullSync).on(mixed...),
		}},
		backupSuite(mixed),
		{name: "data/aof", cores: bothCores, args: appendOnly, rows: []row{
			wallTime("Replay an AOF of 5M mixed keys", restart).on(mixed...),
		}},
		{name: "data/load", rows: []row{
			snapshotLatency("Worst latency during a snapshot under write load", setMixed).on(mixed...),
			replicated("SET with a replica attached, pipeline 32", setMixed).on(mixed...),
		}},
	}
	return []section{
		{"Strings, memory and the log", core},
		{"Every command", s.commandSuites()},
		{"Mixed loads, size and age", s.shapeSuites()},
		{"Data types", s.typeSuites()},
		{"Large values, TLS, eviction and slow commands", engine},
		{"Scripts", s.scriptSuites()},
		{"Files, replication and backups", data},
		{"Failover", s.failoverSuites()},
		{"Cluster mode", append(s.routingSuites(), s.reshardSuite())},
	}
}

func (s settings) values(name string, size int, count int64) dataset {
	count = s.size(count)
	return dataset{"SET " + name + ":" + numbered("seq", count) + " " + strings.Repeat("v", size), count}
}

func (s settings) valueRows(name string, size int, count int64, shape traffic) []row {
	data := s.values(name, size, count)
	get, set := shape.brief(), shape.brief()
	set.commands = strings.Replace(data.command, "{seq:", "{rand:", 1)
	get.commands = "GET " + strings.Fields(set.commands)[1]
	suffix := fmt.Sprintf(" of %s, pipeline %d", name, shape.pipeline)
	return []row{speed("GET"+suffix, times(1), get).on(data), speed("SET"+suffix, times(1), set).on(data)}
}

// mixedKeys are 4 million strings, and a million small hashes, lists, sets and sorted sets.
func (s settings) mixedKeys() []dataset {
	n := s.size(250_000)
	id := numbered("seq", n)
	return []dataset{
		s.stringKeys(0, 4, ""),
		{"HSET hash:" + id + five("field:% "+randomValue), n},
		{"RPUSH list:" + id + five(randomValue), n},
		{"SADD set:" + id + five(randomValue), n},
		{"ZADD zset:" + id + five("{rand:100-999} "+randomValue), n},
	}
}

func five(element string) string { return repeat(element, 5) }

// repeat writes an element n times, with its index in place of "%".
func repeat(element string, n int) string {
	var text strings.Builder
	for i := range n {
		text.WriteString(" " + strings.ReplaceAll(element, "%", fmt.Sprint(i)))
	}
	return text.String()
}
