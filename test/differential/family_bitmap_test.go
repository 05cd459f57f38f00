package differential

import (
	"slices"
	"strconv"
	"strings"
)

var _ = register(Family{
	Name:  "bitmap",
	Avoid: makesHugeBitmap,
	Pools: Pools{
		"offset": Mostly(Between(0, 100), Between(0, 40000), Words("-1 4294967296")),
		"place":  Any(Between(0, 100), prefixed(Words("#"), Between(0, 12)), Between(-1, 3000)),
		"type":   Mostly(prefixed(Words("i u"), Between(1, 64)), Words("i64 u63 i1 u1 u8 i8"), Words("i0 i65 I8 u08 x8 i")),
		"number": Any(Between(-300, 300), Between(-1e18, 1e18), edgeIntegers),
		"bits":   Any(Bytes("\x00\x00\x00\x10", 0, 90), Bytes("\xff\xff\xff\xf7", 0, 90), Bytes("\xff", 0, 9), Bytes("ab\x00\xc3", 0, 5000)),
	},
	Grammar: `
		SET key bits => x2
		SETBIT key offset (0|1) => x3
		GETBIT key offset
		BITCOUNT key [index index [BYTE|BIT]] => x3
		BITPOS key (0|1) [index [index [BYTE|BIT]]] => x4
		BITOP (AND|OR|XOR|DIFF|DIFF1|ANDOR|ONE) key key... => x3
		BITOP NOT key key
		BITFIELD key (GET type place|SET type place number|INCRBY type place number|OVERFLOW (WRAP|SAT|FAIL)){0,5} => x6
		BITFIELD_RO key (GET type place)...
		OBJECT ENCODING key => encoding
	`,
})

// makesHugeBitmap finds writes at offsets that take hundreds of megabytes.
func makesHugeBitmap(args []string) bool {
	return slices.ContainsFunc(args[min(2, len(args)):], func(arg string) bool {
		n, err := strconv.ParseUint(arg, 10, 32)
		return err == nil && n > 1e6 && (strings.EqualFold(args[0], "SETBIT") || strings.EqualFold(args[0], "BITFIELD"))
	})
}

var _ = register(Family{
	Name:   "hyperloglog",
	Config: "--hll-sparse-max-bytes 1500",
	Pools:  Pools{"sketch": Mostly(Words("hll1 hll2 hll3 hll4 hll5"), commonPools["key"]), "element": Between(0, 1e6)},
	Grammar: `
		PFADD sketch [member...] => x4
		PFADD sketch element{1,300} => x4
		PFCOUNT sketch => x3
		PFCOUNT sketch...
		PFMERGE sketch [sketch...]
		PFDEBUG (ENCODING|DECODE) sketch
		(GET|DEL) sketch
	`,
})
