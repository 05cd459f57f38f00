package differential

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
)

func prefixed(prefix, rest Pool) Pool {
	return func(rng *rand.Rand) string { return prefix(rng) + rest(rng) }
}

func decimals(low, high float64) Pool {
	return func(rng *rand.Rand) string { return strconv.FormatFloat(low+rng.Float64()*(high-low), 'g', -1, 64) }
}

var (
	scores  = Mostly(Any(Between(-9, 9), Words("0.1 0.5 -0.25 2.75 1e2"), decimals(-9, 9)), edgeFloats, Words("inf -inf"), edgeIntegers)
	letters = Any(Bytes("abc1", 0, 2), Between(0, 30))
)

var _ = register(Family{
	Name:   "zset",
	Avoid:  storesNegativeZero,
	Config: "--zset-max-listpack-entries 20 --zset-max-listpack-value 40",
	Pools: Pools{
		"score":  scores,
		"bound":  Mostly(prefixed(OneOf("", "", "("), scores), Words("-inf +inf (-inf (inf")),
		"wide":   Between(0, 400),
		"draws":  Between(-30, 30),
		"weight": Mostly(Between(-2, 3), scores),
		"offset": Mostly(Between(0, 4), Between(-2, 40)),
		"limit":  Mostly(Between(-1, 5), edgeIntegers),
	},
	Grammar: `
		ZADD key (score member)... => x6 shared
		ZADD key (score wide){5,12} => x2
		ZADD key (score wide){15,120}
		ZADD key [NX|XX] [GT|LT] [CH] (score member)... => x4
		ZADD key [NX|XX] [GT|LT] [CH] INCR score member => x2
		ZINCRBY key score (member|wide) => x3
		ZREM key (member|wide)... => x2
		ZCARD key
		ZSCORE key member
		ZMSCORE key member...
		(ZRANK|ZREVRANK) key (member|wide) [WITHSCORE] => x2
		ZCOUNT key bound bound
		ZRANGE key index index [REV] [WITHSCORES] => x2
		ZRANGE key bound bound BYSCORE [REV] [LIMIT offset limit] [WITHSCORES] => x3
		ZREVRANGE key index index [WITHSCORES]
		(ZRANGEBYSCORE|ZREVRANGEBYSCORE) key bound bound [WITHSCORES] [LIMIT offset limit] => x2
		ZRANGESTORE key key index index [REV]
		ZRANGESTORE key key bound bound BYSCORE [REV] [LIMIT offset limit]
		ZREMRANGEBYRANK key index index
		ZREMRANGEBYSCORE key bound bound
		(ZPOPMIN|ZPOPMAX) key [count] => x2
		ZMPOP # key{#} (MIN|MAX) [COUNT count]
		(BZPOPMIN|BZPOPMAX) key... 0.001 => intact
		BZMPOP 0.001 # key{#} (MIN|MAX) [COUNT count] => intact
		ZRANDMEMBER key [draws [WITHSCORES]] => sample tame
		ZSCAN key 0 [MATCH pattern] [COUNT count] => scan
		(ZUNION|ZINTER) # key{#} [WEIGHTS weight{#}] [AGGREGATE (SUM|MIN|MAX|COUNT)] [WITHSCORES] => x3
		(ZUNIONSTORE|ZINTERSTORE) key # key{#} [WEIGHTS weight{#}] [AGGREGATE (SUM|MIN|MAX|COUNT)] => x2
		ZDIFF # key{#} [WITHSCORES]
		ZDIFFSTORE key # key{#}
		ZINTERCARD # key{#} [LIMIT count]
		SADD key (member|wide)...
		OBJECT ENCODING key => encoding
	`,
})

// storesNegativeZero finds what may put -0 in a key. A listpack drops the sign and a skiplist keeps it, so in Redis
// it depends on which encodings a set has passed through, and a restart changes that. A transcript has the plain cases.
func storesNegativeZero(args []string) bool {
	name, weighted := strings.ToUpper(args[0]), false
	return slices.ContainsFunc(args, func(arg string) bool {
		weighted = weighted || strings.HasSuffix(name, "STORE") && strings.EqualFold(arg, "WEIGHTS")
		n, err := strconv.ParseFloat(arg, 64)
		return err == nil && (weighted && n <= 0 || n == 0 && math.Signbit(n) && (name == "ZADD" || name == "ZINCRBY"))
	})
}

// A range of members means something only where all scores are equal, so these keys are the family's own.
var _ = register(Family{
	Name: "lex",
	Pools: Pools{
		"lexkey": Words("lex1 lex2 lex3"),
		"word":   letters,
		"edge":   Mostly(prefixed(Words("[ ("), letters), Words("- +")),
	},
	Grammar: `
		ZADD lexkey (0 word)... => x3 intact
		ZADD lexkey (0 word){10,30} => intact
		ZLEXCOUNT lexkey edge edge
		(ZRANGEBYLEX|ZREVRANGEBYLEX) lexkey edge edge [LIMIT index index] => x3
		ZRANGE lexkey edge edge BYLEX [REV] [LIMIT index index] => x3
		ZRANGESTORE lexkey lexkey edge edge BYLEX [REV] [LIMIT count count]
		ZREMRANGEBYLEX lexkey edge edge
	`,
})

// STOREDIST is left to a transcript: it shows the last bit of a sine, which the C library now and then misrounds.
var _ = register(Family{
	Name: "geo",
	Pools: Pools{
		"geokey": Words("geo1 geo2 geo3"),
		"place":  Any(Bytes("abcdef", 1, 1), Between(0, 60)),
		"lon":    Mostly(Any(decimals(10, 12), decimals(-180, 180)), decimals(179, 180), decimals(-180.1, -179)),
		"lat":    Mostly(Any(decimals(50, 52), decimals(-85, 85)), decimals(79, 85.1), decimals(-85.1, -60)),
		"size":   Mostly(Any(Between(0, 300), decimals(0, 9000), Between(1e4, 1e6)), Words("0 -1 inf 1e300")),
		"unit":   Mostly(Words("km km mi KM"), Words("m ft yd")),
	},
	Grammar: `
		GEOADD geokey [NX|XX] [CH] (lon lat place)... => x8 tame
		GEOADD key lon lat member
		(GEOPOS|GEOHASH) (geokey|key) [(place|member)...] => x2
		GEODIST geokey place place [unit] => x2
		(GEORADIUS|GEORADIUS_RO) geokey lon lat size unit [WITHCOORD] [WITHDIST] [WITHHASH] [COUNT count [ANY]] [ASC|DESC] => x2
		(GEORADIUSBYMEMBER|GEORADIUSBYMEMBER_RO) geokey place size unit [WITHCOORD] [WITHDIST] [COUNT count [ANY]] [ASC|DESC]
		GEORADIUS geokey lon lat size unit [COUNT count] [DESC] STORE key
		GEORADIUSBYMEMBER geokey place size unit [COUNT count] STORE key
		GEOSEARCH geokey (FROMMEMBER place|FROMLONLAT lon lat) (BYRADIUS size unit|BYBOX size size unit) [ASC|DESC] [COUNT count [ANY]] [WITHCOORD] [WITHDIST] [WITHHASH] => x5
		GEOSEARCHSTORE key geokey (FROMMEMBER place|FROMLONLAT lon lat) (BYRADIUS size unit|BYBOX size size unit) [ASC|DESC] [COUNT count [ANY]] => x2
		GEOSEARCH key FROMLONLAT lon lat BYRADIUS 1 M
	`,
})
