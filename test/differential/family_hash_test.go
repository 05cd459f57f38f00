package differential

var _ = register(Family{
	Name:   "hash",
	Config: "--hash-max-listpack-entries 8 --hash-max-listpack-value 40",
	Pools: Pools{
		"field":  Mostly(Words("a b c d 1 2"), commonPools["member"]),
		"picks":  Mostly(Between(-6, 6), Between(-40, 40), Words("-9223372036854775808 x")),
		"cursor": Mostly(Words("0"), Words("x -1 18446744073709551616")),
	},
	Grammar: `
		HSET key (field value)... => x4 shared
		HSET key (field (int|float))... => x3
		HMSET key (member int){1,10}
		HSETNX key field value
		(HGET|HEXISTS|HSTRLEN) key field => x3
		(HMGET|HDEL) key field... => x3
		(HLEN|OBJECT ENCODING) key => x2
		(HKEYS|HVALS) key => unordered
		HGETALL key => unordered-pairs
		HINCRBY key field int => x2
		HINCRBYFLOAT key field float => x2
		HRANDFIELD key [picks [WITHVALUES]] => sample tame x2
		HSCAN key cursor [MATCH pattern] [COUNT count] [NOVALUES] => scan
		(HEXPIRE key ttl|HPEXPIRE key pttl|HEXPIREAT key at|HPEXPIREAT key pat) [NX|XX|GT|LT] FIELDS # field{#} => x6
		HPEXPIREAT key pat FIELDS # field{#} [NX|XX|GT|LT]
		HPERSIST key FIELDS # field{#}
		(HTTL|HEXPIRETIME) key FIELDS # field{#} => seconds x2
		(HPTTL|HPEXPIRETIME) key FIELDS # field{#} => milliseconds x2
		HGETDEL key FIELDS # field{#}
		HGETEX key [EX ttl|PX pttl|EXAT at|PXAT pat|PERSIST] FIELDS # field{#} => x3
		HSETEX key [FNX|FXX] [EX ttl|PX pttl|EXAT at|PXAT pat|KEEPTTL] FIELDS # (field value){#} => x4
	`,
})
