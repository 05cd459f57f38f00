package differential

// The payloads are of the string "v", of the list a, b, and of a list that is cut short.
var _ = register(Family{
	Name: "dump",
	Pools: Pools{
		"payload": Mostly(OneOf(
			"\x00\x01\x76\x0b\x00\xf8\xd7\x73\xc1\xe4\xa7\x63\x47",
			"\x01\x02\x01\x61\x01\x62\x0b\x00\x5b\x77\x2d\x0d\x28\x9c\xf3\xcc",
		), OneOf("", "junk", "\x01\x02\x01\x61\x0b\x00\xbe\x08\x04\x4c\xec\x71\x00\xb4")),
		"level": Mostly(Between(0, 255), Words("-1 256 x")),
	},
	// Redis lets such a time to live overflow, and so drops the key.
	Avoid: func(args []string) bool { return len(args) > 3 && len(args[2]) >= 19 },
	Grammar: `
		SET key value => x2
		DEL key => x3
		DUMP key => x2 kind
		RESTORE key (0|pttl) payload [REPLACE] [IDLETIME level] [FREQ level] => x4 tame
		RESTORE key pat payload ABSTTL [REPLACE] => x2 tame
		PEXPIRETIME key => milliseconds
	`,
})
