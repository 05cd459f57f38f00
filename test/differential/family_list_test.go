package differential

import (
	"strconv"
	"strings"
)

// With a limit of three a list turns small again at one element, however Redis has cut it into nodes.
// The blocking commands come in transcripts, and here only with a timeout that passes at once.
var _ = register(Family{
	Name:   "list",
	Config: "--list-max-listpack-size 3",
	Avoid:  truncatesIndex,
	Pools: Pools{
		"item":    Mostly(Words("a b c 1 2 -70000"), commonPools["value"], Bytes("x", 3000, 3000), Bytes("y", 13000, 13000)),
		"end":     Words("LEFT RIGHT left right"),
		"instant": Mostly(Words("0.001 1e-3"), Words("-1 x 1e100 nan inf")),
		"small":   Mostly(Between(-3, 3), edgeIntegers),
	},
	Grammar: `
		RPUSH key item... => x6 shared
		(LPUSH|RPUSH) key item{1,12} => x8
		(LPUSHX|RPUSHX) key item... => x2
		(LPOP|RPOP) key [count] => x6
		LMPOP # key{#} end [COUNT count] => x3
		LLEN key
		LINDEX key index => x3
		LRANGE key index index => x4
		LSET key index item => x4
		LINSERT key (BEFORE|AFTER) item item => x4
		LREM key small item => x4
		LTRIM key index index => x2
		LPOS key item [RANK small] [COUNT count] [MAXLEN count] => x4
		LMOVE key key end end => x4
		RPOPLPUSH key key => x2
		(BLPOP|BRPOP) key... instant => intact
		BLMPOP instant # key{#} end [COUNT count] => intact
		BLMOVE key key end end instant => intact
		BRPOPLPUSH key key instant => intact
		OBJECT ENCODING key => x3
	`,
})

// truncatesIndex finds LSET with an index beyond 32 bits, of which Redis uses only the low ones.
func truncatesIndex(args []string) bool {
	if len(args) != 4 || !strings.EqualFold(args[0], "LSET") {
		return false
	}
	index, err := strconv.ParseInt(args[2], 10, 64)
	return err == nil && index != int64(int32(index))
}
