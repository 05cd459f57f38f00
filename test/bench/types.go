package main

import (
	"fmt"
	"strings"
)

// A dataType lists a family's common commands, on many small keys and on one key of a million elements.
//
// In its commands KEY is a random small key and ELEMENT a random element of the large key. SAME is the number that was
// drawn last, so that a pair of commands can leave the data as it was.
type dataType struct {
	name string
	// fillSmall makes one small key; fillLarge adds one element to the large one. NEXT counts up.
	fillSmall, fillLarge string
	small, large         []string
	// largeMemory is the most that the large key may take, as a share of the better peer's.
	largeMemory float64
}

const (
	score    = "{rand:100000-999999}"
	position = "1{rand:0-9}.{rand:0-9999} 4{rand:0-9}.{rand:0-9999}"
)

var dataTypes = []dataType{
	{
		name: "string", fillSmall: "SET k:NEXT 1000",
		small: []string{"INCR KEY", "SET KEY 1000 EX 100000", "EXISTS KEY", "EXPIRE KEY 100000", "DEL KEY; SET k:SAME 1000"},
	},
	{
		name: "hash", largeMemory: 0.7,
		fillSmall: "HSET k:NEXT" + repeat("field:% "+randomValue, 10), fillLarge: "HSET large m:NEXT " + randomValue,
		small: []string{"HGET KEY field:{rand:0-9}", "HSET KEY field:{rand:0-9} " + value, "HGETALL KEY"},
		large: []string{"HGET large ELEMENT", "HSET large ELEMENT " + value},
	},
	{
		name: "list", largeMemory: 1,
		fillSmall: "RPUSH k:NEXT" + repeat(randomValue, 10), fillLarge: "RPUSH large m:NEXT",
		small: []string{"LPUSH KEY " + value + "; RPOP k:SAME", "LRANGE KEY 0 -1"},
		large: []string{"LPUSH large " + value + "; RPOP large", "LRANGE large 0 99", "LINDEX large INDEX"},
	},
	{
		name: "set", largeMemory: 0.7,
		fillSmall: "SADD k:NEXT" + repeat("member:%", 10), fillLarge: "SADD large m:NEXT",
		small: []string{"SISMEMBER KEY member:{rand:0-9}", "SADD KEY new; SREM k:SAME new", "SMEMBERS KEY"},
		large: []string{"SISMEMBER large ELEMENT", "SREM large ELEMENT; SADD large m:SAME"},
	},
	{
		name: "zset", largeMemory: 0.7,
		fillSmall: "ZADD k:NEXT" + repeat(score+" member:%", 10), fillLarge: "ZADD large " + score + " m:NEXT",
		small: []string{"ZSCORE KEY member:{rand:0-9}", "ZADD KEY " + score + " member:{rand:0-9}", "ZRANGE KEY 0 -1 WITHSCORES"},
		large: []string{"ZSCORE large ELEMENT", "ZADD large " + score + " ELEMENT", "ZRANK large ELEMENT", "ZRANGEBYSCORE large " + score + " +inf LIMIT 0 10"},
	},
	{
		name: "stream", largeMemory: 1,
		fillSmall: "XADD k:NEXT * field " + randomValue, fillLarge: "XADD large * field " + randomValue,
		small: []string{"XRANGE KEY - + COUNT 10", "XADD KEY MAXLEN 10 * field " + value},
		large: []string{"XREVRANGE large + - COUNT 10", "XADD large MAXLEN ~ SIZE * field " + value},
	},
	{
		name: "bitmap", fillSmall: "SETBIT k:NEXT 999 1", fillLarge: "SETBIT large INDEX 1",
		small: []string{"SETBIT KEY {rand:100-999} 1", "BITCOUNT KEY"},
		large: []string{"GETBIT large INDEX", "SETBIT large INDEX 1"},
	},
	{
		name: "hyperloglog", fillSmall: "PFADD k:NEXT" + repeat("member:%", 10), fillLarge: "PFADD large m:NEXT",
		small: []string{"PFADD KEY member:{rand:0-19}", "PFCOUNT KEY"},
		large: []string{"PFADD large ELEMENT"},
	},
	{
		name: "geo", fillSmall: "GEOADD k:NEXT" + repeat(position+" member:%", 10), fillLarge: "GEOADD large " + position + " m:NEXT",
		small: []string{"GEODIST KEY member:{rand:0-9} member:{rand:0-9}"},
		large: []string{"GEOADD large " + position + " ELEMENT", "GEOSEARCH large FROMLONLAT " + position + " BYRADIUS 2 km"},
	},
}

func (s settings) typeSuites() []suite {
	keys, elements := s.size(200_000), s.size(1e6)
	expand := func(text string, n int64) string {
		return strings.NewReplacer(
			"KEY", "k:"+numbered("rand", n), "ELEMENT", "m:"+numbered("rand", n), "SAME", numbered("last", n),
			"NEXT", numbered("seq", n), "SIZE", fmt.Sprint(n),
			// An integer argument may have no leading zero, so all indexes have the same number of digits.
			" INDEX", fmt.Sprintf(" {rand:1%s-%d}", strings.Repeat("0", len(fmt.Sprint(n-1))-1), n-1),
		).Replace(text)
	}
	var suites []suite
	for _, t := range dataTypes {
		small, large := dataset{expand(t.fillSmall, keys), keys}, dataset{expand(t.fillLarge, elements), elements}
		rows := []row{memory("Memory per small "+t.name, atMost(1), small)}
		if t.largeMemory > 0 {
			rows = append(rows, memory("Memory per element of a large "+t.name, atMost(t.largeMemory), large))
		}
		add := func(commands []string, where string, data dataset) {
			for _, command := range commands {
				var names []string
				for _, args := range splitCommands(command) {
					names = append(names, args[0])
				}
				r := speed(strings.Join(names, " and ")+where, notSlower, pipelined(expand(command, data.count)).brief())
				r.figures[0].family = t.name
				rows = append(rows, r.on(data))
			}
		}
		add(t.small, ", small keys", small)
		add(t.large, ", one large key", large)
		suites = append(suites, suite{name: "types/" + t.name, rows: rows})
	}
	return suites
}
