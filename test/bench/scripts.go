package main

import (
	"crypto/sha1"
	_ "embed"
	"fmt"

	"redkite.dev/redkite/server/lua/luatest"
)

var (
	//go:embed scripts/acquire.lua
	acquireScript string
	//go:embed scripts/release.lua
	releaseScript string
	//go:embed scripts/limiter.lua
	limiterScript string
	//go:embed scripts/queue.lua
	queueScript string
)

// The queue script's arguments in MessagePack: ["email", 1700000000] and {attempts: 3, delay: 0, keep: 4}.
const (
	packedJob     = "\x92\xa5email\xce\x65\x53\xf1\x00"
	packedOptions = "\x83\xa8attempts\x03\xa5delay\x00\xa4keep\x04"
)

func evalSHA(source string) string { return fmt.Sprintf("EVALSHA %x ", sha1.Sum([]byte(source))) }

// scripted loads scripts before each run of a row.
func (r row) scripted(sources ...string) row {
	measure := r.measure
	r.measure = func(s *subject) ([]sample, error) {
		for _, source := range sources {
			if _, err := s.call("SCRIPT", "LOAD", source); err != nil {
				return nil, err
			}
		}
		return measure(s)
	}
	return r
}

func (s settings) scriptSuites() []suite {
	locks := s.size(1e6)
	lock := evalSHA(acquireScript) + "1 lock:" + numbered("rand", locks) + " " + value + " 30000;" +
		evalSHA(releaseScript) + "1 lock:" + numbered("last", locks) + " " + value
	// The clock ticks once a request, so each of the users has about ten requests in the window, and the limit is seldom met.
	users := s.size(10_000)
	limit := evalSHA(limiterScript) + fmt.Sprintf("1 user:%s {seq:1700000000000-1799999999999} %d 16 r{rand:0-99999}", numbered("rand", users), 10*users)
	enqueue := evalSHA(queueScript) + "1 queue:" + numbered("rand", s.size(1000)) + " " + packedJob + ` {"to":"a@example.com"} ` + packedOptions

	rows := []row{
		speed("Scripts that take and release a lock, pipeline 32", times(2), pipelined(lock)).scripted(acquireScript, releaseScript),
		speed("Sliding-window limiter script, pipeline 32", times(2), pipelined(limit)).scripted(limiterScript),
		speed("Queue script of 12 calls, pipeline 32", times(2), pipelined(enqueue)).scripted(queueScript),
	}
	for _, piece := range luatest.ComputePieces {
		compute := unpipelined(evalSHA(luatest.Compute) + "0 " + piece).from(1).brief()
		rows = append(rows, speed("Lua computation: "+piece, times(1), compute).scripted(luatest.Compute))
	}
	return []suite{{name: "engine/scripts", rows: rows}}
}
