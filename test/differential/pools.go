package differential

import (
	"math/rand/v2"
	"strconv"
	"strings"
)

// A Pool draws one argument.
type Pool func(*rand.Rand) string

// Pools are pools by the name that a grammar uses.
type Pools map[string]Pool

// OneOf draws one of the given arguments.
func OneOf(args ...string) Pool {
	return func(rng *rand.Rand) string { return pick(rng, args) }
}

// Words draws one of the blank-separated words.
func Words(words string) Pool { return OneOf(strings.Fields(words)...) }

// Between draws an integer from low to high.
func Between(low, high int64) Pool {
	return func(rng *rand.Rand) string { return strconv.FormatInt(low+rng.Int64N(high-low+1), 10) }
}

// Bytes draws from low to high bytes of an alphabet.
func Bytes(alphabet string, low, high int) Pool {
	return func(rng *rand.Rand) string {
		text := make([]byte, low+rng.IntN(high-low+1))
		for i := range text {
			text[i] = alphabet[rng.IntN(len(alphabet))]
		}
		return string(text)
	}
}

// Any draws from one of the pools.
func Any(pools ...Pool) Pool {
	return func(rng *rand.Rand) string { return pick(rng, pools)(rng) }
}

// Mostly draws from the usual pool, and one time in eight from one of the rare ones.
func Mostly(usual Pool, rare ...Pool) Pool {
	return func(rng *rand.Rand) string {
		if rng.IntN(8) == 0 {
			return pick(rng, rare)(rng)
		}
		return usual(rng)
	}
}

// farAhead draws a time to live in units of 1/perSecond. The two servers' clocks differ, so no deadline may pass during
// a round, and no two may be so close that GT and LT could go either way.
func farAhead(perSecond int64) Pool {
	return func(rng *rand.Rand) string { return strconv.FormatInt((100+rng.Int64N(1e7))*100*perSecond, 10) }
}

var (
	notNumbers = OneOf("", " ", "x", "1x", " 1", "1 ", "--1", "1e", "(", "a\r\nb", "\xff\xfe", strings.Repeat("z", 200))
	// No edge is a small positive integer: as a time to live it would race with the clock.
	edgeIntegers = Words(`0 -1 -0 +1 01 2147483647 2147483648 -2147483648 -2147483649 4294967296
		9223372036854775807 9223372036854775808 -9223372036854775807 -9223372036854775808 -9223372036854775809
		18446744073709551615 18446744073709551616`)
	edgeFloats = Words(`1.5 -1.5 1.0 .5 5. 1e3 1E-3 0x10 inf -inf +inf Infinity nan 1e308 1e400 1e-400 -0.0 1e17 1e21`)
	junk       = Any(notNumbers, edgeIntegers, edgeIntegers, edgeFloats)
	badTimes   = Words(`0 -1 -100 9223372036854775807 -9223372036854775808 9223372036854775 1.5 x`)
	binary     = Bytes("ab\x00\r\n\xff\x80 \"", 0, 6)
)

// commonPools serve every family. A family's own pool of the same name takes precedence.
var commonPools = Pools{
	"key": Mostly(Words("k1 k2 k3 k4 k5 {t}a"), OneOf("", "K1", "\x00\xff\r\n", "{t}b", strings.Repeat("long", 70))),
	"value": Any(Words("a b c hello"), Between(-3, 12),
		Mostly(Bytes("abc", 0, 70), edgeIntegers, edgeFloats, binary, Bytes("ab", 200, 5000))),
	"member":  Mostly(Any(Bytes("abcdefghijkl", 1, 1), Between(-2, 9)), edgeIntegers, binary, Bytes("m", 10, 80)),
	"int":     Mostly(Between(-20, 20), edgeIntegers, Between(-1e18, 1e18)),
	"float":   Mostly(Any(Between(-9, 9), Words("0.1 0.5 -0.25 2.75 3.14159 1e2 -1e-2 1234567.891")), edgeFloats),
	"index":   Mostly(Between(-8, 8), Between(-100, 100), edgeIntegers),
	"count":   Mostly(Between(1, 5), Between(-2, 0), Between(6, 100)),
	"db":      Mostly(Between(0, 1), Words("2 15 16 -1")),
	"pattern": Mostly(Words("* k* ? k[1-3] *a* [^k]* {t}? k1 *1"), Bytes(`k1a*?[]^-\`, 0, 5)),
	"ttl":     Mostly(farAhead(1), badTimes),
	"pttl":    Mostly(farAhead(1000), badTimes),
	"at":      Mostly(Between(4e9, 4e9+3), badTimes, Words("1 1000000000")),
	"pat":     Mostly(Words("4000000000000 4000000000499 4000000000500 4000000001000"), badTimes, Words("1 1000000000000")),
	"junk":    junk,
}
