package differential

// The scripts pass commands of every shape through redis.call, whose effects then have to survive a restart.
var _ = register(Family{
	Name:  "scripting",
	Apart: true,
	Pools: Pools{
		"relay": OneOf(
			"return redis.call(unpack(ARGV))",
			"return redis.pcall(unpack(ARGV))",
			"redis.setresp(3) return redis.pcall(unpack(ARGV))",
			"#!lua flags=no-writes\nreturn redis.call(unpack(ARGV))",
			"return {redis.pcall(unpack(ARGV)), redis.pcall(unpack(ARGV))}",
			"redis.call('SELECT', 1) redis.pcall(unpack(ARGV)) redis.call('SELECT', 0) redis.call(unpack(ARGV)) error('late')",
		),
	},
	Grammar: `
		(EVAL|EVAL|EVAL_RO) relay 0 (SET key value [NX|XX] [GET]|GET key|INCRBY key int|INCRBYFLOAT key float|MGET key...|DEL key...|TYPE key) => x2 intact
		(EVAL|EVAL|EVAL_RO) relay 0 (HSET key member value|HMGET key member...|HDEL key member|SADD key member...|SMISMEMBER key member...) => intact
		(EVAL|EVAL|EVAL_RO) relay 0 (RPUSH key value...|LPOP key [2]|LRANGE key index index|BLMOVE key key LEFT RIGHT 0|BRPOP key... 0) => intact
		(EVAL|EVAL|EVAL_RO) relay 0 (ZADD key [INCR] float member|ZRANGE key index index [WITHSCORES]|ZPOPMIN key [2]|ZMSCORE key member...) => intact
	`,
})
