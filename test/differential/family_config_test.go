package differential

import "strings"

// liveSettings has a setting of each syntax, with a valid value. None of them changes how data commands reply.
var liveSettings = strings.Fields(`hz 10  lfu-log-factor 10  lfu-decay-time 1  maxmemory-samples 5  maxmemory-policy noeviction
	slowlog-max-len 128  slowlog-log-slower-than 10000  replica-priority 100  repl-backlog-ttl 3600  lua-time-limit 5000
	tracking-table-max-keys 1000  replica-read-only yes  lazyfree-lazy-expire no  repl-diskless-load disabled
	acl-pubsub-default resetchannels  shutdown-on-sigint default  latency-tracking-info-percentiles 50  notify-keyspace-events K
	cluster-announce-hostname a  masteruser a  active-defrag-cycle-min 1  repl-backlog-size 1mb`)

var _ = register(Family{
	Name:    "config",
	Apart:   true,
	Prelude: [][]string{append([]string{"CONFIG", "SET"}, liveSettings...)},
	Pools: Pools{
		"setting": Words(strings.Join(everyOther(liveSettings), " ") + " HZ slave-priority databases daemonize dbfilename nosuch"),
		"word": OneOf("", "0", "1", "50", "-1", "007", "1000", "2147483648", "1kb", "3M", "1.5", "yes", "NO", "x",
			"allkeys-lfu", "swapdb", "resetchannels", "now force", "save nosave", "50 99.5", "KEA", "Elgn", "a.b-c"),
		"names": Words("*-max-*-entries maxmemory* slave-* H? tls-*-file lazyfree* nosuch*"),
	},
	Grammar: `
		CONFIG SET (setting word){1,2} => x4 intact
		CONFIG SET setting word setting => intact
		CONFIG GET setting => x3 intact
		CONFIG GET (names|setting)... => intact unordered-pairs
		CONFIG RESETSTAT
		CONFIG REWRITE
	`,
})

func everyOther(list []string) (picked []string) {
	for i := 0; i < len(list); i += 2 {
		picked = append(picked, list[i])
	}
	return picked
}
