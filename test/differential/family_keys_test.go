package differential

var _ = register(Family{
	Name:  "keys",
	Pools: Pools{"type": Words("string STRING list hash set zset stream nosuchtype")},
	Grammar: `
		SET key value [EX ttl|PXAT pat] => x12
		MSET (key value)... => x3
		(DEL|UNLINK|EXISTS|TOUCH) key... => x4
		(TYPE|PERSIST) key => x3
		(RENAME|RENAMENX) key key => x4
		COPY key key [DB db] [REPLACE] => x4
		MOVE key db => x2
		KEYS pattern => x3 unordered
		SCAN 0 [MATCH pattern] [COUNT count] [TYPE type] => x3 scan
		RANDOMKEY => randomkey
		OBJECT ENCODING key => encoding
		OBJECT (REFCOUNT|IDLETIME|FREQ) key => shape

		EXPIRE key ttl [NX|XX] [GT|LT] => x2
		PEXPIRE key pttl [NX|XX] [GT|LT] => x2
		EXPIREAT key at [NX|XX] [GT|LT] => x2
		PEXPIREAT key pat [NX|XX] [GT|LT] => x2
		(TTL|EXPIRETIME) key => x2 seconds
		(PTTL|PEXPIRETIME) key => x2 milliseconds

		SELECT db => x2
		SWAPDB db db
		DBSIZE
		(FLUSHDB|FLUSHDB|FLUSHALL) [SYNC|ASYNC]
	`,
})
