package differential

var _ = register(Family{
	Name:    "acl",
	Apart:   true,
	Prelude: [][]string{{"ACL", "SETUSER", "ann", "reset"}, {"ACL", "SETUSER", "bob", "reset"}},
	Pools: Pools{
		"user":  Words("ann bob"),
		"name":  Words("a ab b c1 r w"),
		"rule":  Mostly(Any(accountRules, commandRules, commandRules, patternRules, patternRules, selectorRules), badRules),
		"group": Words("string connection nosuch"),
	},
	Grammar: `
		ACL SETUSER user 'reset' rule{1,8} => x2 intact
		ACL SETUSER user rule... => x4 intact
		ACL GETUSER user => x2
		ACL LIST
		ACL USERS
		ACL WHOAMI
		ACL DELUSER (user|user user|'default' user)
		ACL GENPASS [int] => shape
		ACL CAT group => kind
		ACL DRYRUN user (GET|STRLEN|INCR|GETDEL|TYPE|PERSIST|TTL) name => x6
		ACL DRYRUN user (SET|APPEND|GETSET) name value => x3 intact
		ACL DRYRUN user SET name value GET => intact
		ACL DRYRUN user (MGET|DEL|EXISTS|TOUCH) name... => x4
		ACL DRYRUN user (RENAME|COPY) name name => x2 intact
		ACL DRYRUN user (SELECT db|CONFIG GET name|CONFIG RESETSTAT|CLIENT ID|AUTH name|OBJECT ENCODING name) => x3
		ACL LOAD
		ACL SAVE
	`,
})

var (
	accountRules  = Words("on off ON nopass resetpass >p >q <p skip-sanitize-payload sanitize-payload clearselectors")
	commandRules  = Words("+@all +@all allcommands -@all +@read +@write -@write +@STRING -@fast +@slow +@keyspace -@dangerous +@connection +get -get +SET +del -select +select|0 +select|1 +config -config +config|get -config|get +client|id +get|a")
	patternRules  = Words("~a* ~b ~?1 %R~r %W~w %R~a* %W~a* %R~* %rw~c* allkeys resetkeys resetkeys &a* &b allchannels resetchannels")
	selectorRules = OneOf("(+@all ~b)", "(+@read %R~*)", "(+del +copy ~r ~w &b)", "()", "(+get", "~c*)")
	badRules      = OneOf("", "x", "+nosuch", "-@nosuch", "+config|nosuch", "+config|get|x", "-select|0", "+select|", "%~a", "%RR~a", "~a b", "#abc", "!x", "(on)")
)
