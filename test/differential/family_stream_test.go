package differential

import (
	"math/rand/v2"
	"strconv"
)

// Most entries are added as 7-*, so that most adds succeed and IDs drawn blindly often exist.
func streamID(rng *rand.Rand) string { return "7-" + strconv.Itoa(rng.IntN(1+rng.IntN(30))) }

var oddStreamIDs = Words(`0 0-0 0-1 5 5-1 7 8 8-0 9-3 - + $ > 7- 7-x 07-01 +7-+2 7--1 (7-2 7-18446744073709551615
	18446744073709551615-18446744073709551615 18446744073709551616`)

// Idle times are none, or far from every limit that they are compared with, since the servers' clocks differ.
var _ = register(Family{
	Name:   "stream",
	Config: "--stream-node-max-entries 4 --stream-node-max-bytes 200",
	Pools: Pools{
		"key":      Mostly(Words("k1 k2"), Words("k1 k2 k3"), commonPools["key"]),
		"id":       Mostly(streamID, streamID, oddStreamIDs),
		"new":      Mostly(Words("7-*"), Words("7-*"), streamID, Words("0-* 0-0 5-* 5 6-3 x-* 7-** *-1 - +")),
		"from":     Any(Words("- - 0 7 (7-1"), streamID, Mostly(streamID, oddStreamIDs)),
		"to":       Any(Words("+ + 7 (7-9"), Mostly(streamID, oddStreamIDs)),
		"field":    Mostly(Words("f"), Words("g 1"), commonPools["value"]),
		"length":   Mostly(Between(2, 20), Between(-1, 1)),
		"group":    Mostly(Words("g"), Words("g h")),
		"consumer": Mostly(Words("alice bob"), Words("carol 7")),
		"idle":     Mostly(Words("0 0 500000 9000000000000"), Words("-1 x")),
		"read":     Mostly(Between(-1, 20), Words("-2 9223372036854775807")),
	},
	Grammar: `
		XADD key 7-* 'f' value => x20 shared
		XADD key new (field value){1,2} => x10
		XADD key [NOMKSTREAM] [KEEPREF|DELREF|ACKED] [MAXLEN [=] length|MINID [=] id|MAXLEN ~ length [LIMIT count]|MINID ~ id] new field value => x4
		XTRIM key (MAXLEN [=] length|MINID [=] id) [KEEPREF|DELREF|ACKED] => x2
		XTRIM key (MAXLEN ~ length|MINID ~ id) [LIMIT count] [KEEPREF|DELREF|ACKED] => x2
		XLEN key
		XRANGE key from to [COUNT count] => x3
		XREVRANGE key to from [COUNT count] => x3
		XDEL key id... => x2
		XDELEX key [KEEPREF|DELREF|ACKED] IDS # id{#} => x2
		XSETID key (id|7-40) [ENTRIESADDED count|ENTRIESADDED 100] [MAXDELETEDID id]
		XREAD [COUNT count] STREAMS (key (id|$|+)|key key (id|$|+) id) => x3
		XGROUP CREATE key group (0|id|$) [MKSTREAM] [ENTRIESREAD read] => x5
		XGROUP SETID key group (0|id|$) [ENTRIESREAD read]
		XGROUP DESTROY key group
		XGROUP (CREATECONSUMER|DELCONSUMER) key group consumer
		XREADGROUP GROUP group consumer [COUNT count] [NOACK] STREAMS (key '>'|key key (id|'>') '>') => x3
		XREADGROUP GROUP group consumer COUNT count STREAMS key '>' => x6
		XREADGROUP GROUP group consumer [COUNT count] STREAMS key (0|id) => x3
		XREADGROUP GROUP group consumer [COUNT count] CLAIM idle [NOACK] STREAMS key '>' => x3 tame mask:2
		XACK key group id... => x2
		XACKDEL key group [KEEPREF|DELREF|ACKED] IDS # id{#} => x2
		XNACK key group (SILENT|FAIL|FATAL) IDS # id{#} [RETRYCOUNT count] [FORCE] => x3
		XPENDING key group
		XPENDING key group [IDLE idle] from to count [consumer] => x3 tame mask:2
		XCLAIM key group consumer idle id... [IDLE 1000000|TIME (0|1000|9000000000000)] [RETRYCOUNT count] [FORCE] [JUSTID] [LASTID id] => x4 tame
		XAUTOCLAIM key group consumer idle from [COUNT count] [JUSTID] => x3 tame
		XINFO STREAM key [FULL [COUNT count]] => x3 timestamps mask:radix-tree-keys,radix-tree-nodes
		XINFO GROUPS key => x3
		XINFO CONSUMERS key group => mask:idle,inactive
		(XINFO|XGROUP) HELP => kind
	`,
})
