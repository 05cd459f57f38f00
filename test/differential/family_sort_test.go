package differential

var _ = register(Family{
	Name: "sort",
	// Other families' members would tie, and Redis leaves the order of ties open under ALPHA.
	Apart: true,
	Pools: Pools{
		"id":     Between(1, 6),
		"source": Words("s1 s2 s3"),
		"weight": Words("w1 w2 w3 w4 w5"),
		"record": Words("h1 h2 h3 h4 h5"),
		"number": Mostly(Between(-3, 3), Words("1.5 1e2 inf -inf 0x10"), OneOf("", " 1", "1 ", "x", "nan", "1e400")),
		"lookup": Words("w* w* h*->f h*->g h*-> h* *1 s* w*->f"),
	},
	Grammar: `
		(RPUSH|SADD) source id... => x3 intact
		RPUSH source number => intact
		// Redis makes a sorted set large when it sorts it, so these start large.
		ZADD source (id id){21,24} => x2 intact
		SET weight number => x2 intact
		HSET record 'f' number => x2 intact
		DEL source
		(SORT|SORT_RO) (source|source|source|weight) [LIMIT index index] [GET (lookup|'#')]... [ASC|DESC] [ALPHA] => x6
		(SORT|SORT_RO) source BY lookup [LIMIT index index] [GET (lookup|'#')]... [ASC|DESC] => x6 intact
		SORT source [BY 'nosort'] [LIMIT index index] [GET (lookup|'#')]... [ASC|DESC] STORE (source|key) => x4 intact
	`,
})
