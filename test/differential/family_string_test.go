package differential

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/zeebo/xxh3"
)

// likely holds values that keys often have, so that conditions on a value are often met.
var likely = Words("a b hello 1 2")

var _ = register(Family{
	Name:  "string",
	Avoid: repliesTwice,
	Pools: Pools{
		"likely": likely,
		"digest": Mostly(
			func(rng *rand.Rand) string { return fmt.Sprintf("%016x", xxh3.HashString(likely(rng))) },
			func(rng *rand.Rand) string { return fmt.Sprintf("%016X", xxh3.HashString(likely(rng))) },
			Bytes("0af", 15, 17), Bytes("xyz", 16, 16)),
		"offset": Mostly(Between(0, 60), Words("-1 5000 1048576 536870912")),
		"text":   Bytes("abcd", 0, 24),
	},
	Grammar: `
		SET key value => x3 shared
		SET key (likely|int|float|text) => x6
		SET key value [NX|XX|IFEQ likely|IFNE likely|IFDEQ digest|IFDNE digest] [GET] [EX ttl|PX pttl|EXAT at|PXAT pat|KEEPTTL] => x6
		(SETNX|GETSET|APPEND) key value => x3
		SETEX key ttl value
		PSETEX key pttl value
		(MSET|MSETNX) (key value)... => x2
		MSETEX # (key value){#} [NX|XX] [EX ttl|PX pttl|EXAT at|PXAT pat|KEEPTTL] => x2
		(GET|GETDEL|STRLEN|DIGEST) key => x4
		MGET key...
		GETEX key [EX ttl|PX pttl|EXAT at|PXAT pat|PERSIST] => x2
		(GETRANGE|SUBSTR) key index index => x2
		SETRANGE key offset value => x2
		DELEX key [IFEQ likely|IFNE likely|IFDEQ digest|IFDNE digest] => x2
		(INCR|DECR) key => x2
		(INCRBY|DECRBY) key int => x2
		INCRBYFLOAT key float => x3
		INCREX key [BYINT int] [SATURATE] [LBOUND int] [UBOUND int] [EX ttl|PX pttl|EXAT at|PXAT pat|PERSIST] [ENX] => x3
		INCREX key BYFLOAT float [SATURATE] [LBOUND float] [UBOUND float] [EX ttl|PERSIST] [ENX] => x2
		PTTL key => milliseconds
	`,
})

// repliesTwice finds SET with GET and a digest of the wrong length, where Redis sends the old value and then an error.
func repliesTwice(args []string) bool {
	badDigest, get := false, false
	for i, arg := range args {
		switch strings.ToUpper(arg) {
		case "GET":
			get = true
		case "IFDEQ", "IFDNE":
			badDigest = badDigest || i+1 < len(args) && len(args[i+1]) != 16
		}
	}
	return badDigest && get
}

// LCS takes time by the product of two lengths, so it keeps away from the other families' long values.
var _ = register(Family{
	Name:  "lcs",
	Apart: true,
	Pools: Pools{"text": Any(Bytes("ab", 0, 12), Bytes("abcd\x00", 0, 40), Between(0, 1e6))},
	Grammar: `
		SET key text => x2
		LCS key key [LEN] [IDX] [MINMATCHLEN count] [WITHMATCHLEN] => x2
		LCS key key IDX [MINMATCHLEN count] [WITHMATCHLEN]
	`,
})

var _ = register(Family{
	Name:   "delifeq",
	Valkey: true,
	Pools:  Pools{"likely": likely},
	Grammar: `
		SET key likely [EX 100000] => intact
		DELIFEQ key (likely|value)
	`,
})
