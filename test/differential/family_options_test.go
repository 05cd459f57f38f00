package differential

// The options of commands whose effects the transcripts compare. In RESP2, tracking pushes nothing.
var _ = register(Family{
	Name:  "options",
	Apart: true,
	Pools: Pools{
		"prefix":  OneOf("a", "ab", "b", "c", ""),
		"class":   Words("master replica slave pubsub other"),
		"absent":  Words("99999 0 -1 x"),
		"metric":  Words("CPU NET cpu DISK"),
		"command": Words("get GET config|get object|nosuch nosuch"),
	},
	Prelude: [][]string{{"HELLO", "2"}, {"HOTKEYS", "STOP"}, {"HOTKEYS", "RESET"}},
	Grammar: `
		CLIENT TRACKING (ON|ON|OFF) [PREFIX prefix] [PREFIX prefix] [BCAST] [OPTIN|OPTOUT] [NOLOOP] => x6 tame
		CLIENT TRACKING ON REDIRECT absent => intact
		CLIENT (TRACKINGINFO|GETREDIR|CACHING (YES|NO)) => x5
		CLIENT (NO-EVICT|NO-TOUCH) (ON|OFF)
		CLIENT KILL ID absent [TYPE class] [USER ('default'|'nobody')] [MAXAGE int] [SKIPME (YES|NO)] => x2 intact
		CLIENT LIST (TYPE class|ID absent...) => intact
		CLIENT UNBLOCK absent [TIMEOUT|ERROR]
		PUBSUB (CHANNELS [pattern]|SHARDCHANNELS [pattern]|NUMSUB [value]...|SHARDNUMSUB [value]...|NUMPAT)
		(PUBLISH|SPUBLISH) value value
		HOTKEYS START METRICS # metric{#} [COUNT count] [DURATION ttl] [SAMPLE count] => x3 tame
		HOTKEYS (STOP|RESET) => x3
		LATENCY (LATEST|HISTORY value|GRAPH value|RESET [value]...)
		MEMORY USAGE key [SAMPLES int] => shape
		COMMAND INFO command... => intact
	`,
})
