package differential

// No line has a rule, since none could reach a reply inside EXEC's.
var _ = register(Family{
	Name:  "transaction",
	Apart: true,
	Grammar: `
		MULTI => x5
		EXEC => x7
		(DISCARD|UNWATCH|RESET)
		WATCH key... => x4
		SET key value [NX|XX] [GET] [PXAT pat] => x4 intact
		(GET|INCR|DEL|PERSIST|LPOP|TYPE) key => x5 intact
		(RPUSH|SADD|SREM) key member => x3 intact
		(RENAME|COPY|RPOPLPUSH) key key => x2 intact
		(MOVE key db|SELECT db|SWAPDB db db) => x2 intact
		(DBSIZE|FLUSHDB|NOSUCHCOMMAND|GET)
		EVAL 'return(redis.pcall)("INCR",KEYS[1])' 1 key => intact
	`,
})
