package differential

var _ = register(Family{
	Name:  "connection",
	Apart: true,
	Pools: Pools{"name": OneOf("one", "two", "", "with space", "new\nline", "\xff")},
	Grammar: `
		PING [value]
		ECHO value
		HELLO [(2|3|2|3|1|4) [AUTH ('default'|'nobody') value] [SETNAME name]] => x2 mask:id,modules
		AUTH ['default'|'nobody'] value
		CLIENT SETNAME name
		CLIENT GETNAME
		CLIENT SETINFO (LIB-NAME|LIB-VER) name
		CLIENT ID => shape
		RESET
		SELECT db
		SET key value
		GET key => x2
		TIME => shape
		NOSUCHCOMMAND [value]...
	`,
})
