package differential

var _ = register(Family{
	Name:   "set",
	Config: "--set-max-intset-entries 8 --set-max-listpack-entries 6 --set-max-listpack-value 20",
	Pools: Pools{
		"number": Mostly(Between(-2, 9), Words("40000 -40000 3000000000 -9223372036854775808")),
		"picks":  Mostly(Between(-6, 6), Between(-40, 40), Words("-9223372036854775808 x")),
		"pops":   Mostly(Between(1, 4), Words("0 -1 1000")),
		"limit":  Mostly(Between(0, 5), Words("-1 x")),
		"cursor": Mostly(Words("0"), Words("x -1 18446744073709551616")),
	},
	Grammar: `
		SADD key member... => x4 shared
		SADD key number... => x4
		SADD key (number{5,12}|member{5,12})
		SREM key member... => x3
		(SCARD|OBJECT ENCODING) key => x2
		SISMEMBER key member
		SMISMEMBER key member...
		SMEMBERS key => unordered
		SMOVE key key member => x3
		// Redis encodes anew what is left when it pops most of a set, and what SDIFFSTORE keeps of many sets.
		SPOP key [pops] => spop x2
		SRANDMEMBER key [picks] => sample tame x2
		(SINTER|SUNION|SDIFF) key... => unordered x3
		(SINTERSTORE|SUNIONSTORE) key key... => x2
		SDIFFSTORE key key{1,2}
		SINTERCARD # key{#} [LIMIT limit] => x2
		SSCAN key cursor [MATCH pattern] [COUNT count] [NOVALUES] => scan
	`,
})
