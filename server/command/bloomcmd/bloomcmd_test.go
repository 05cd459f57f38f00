package bloomcmd

import (
	"strconv"
	"strings"
	"testing"

	"redkite.dev/redkite/test/servers"
)

const wrongType = `-WRONGTYPE Operation against a key holding the wrong kind of value`

// expect runs lines of the form "COMMAND => REPLY".
func expect(c servers.Client, script string) {
	for line := range strings.Lines(strings.TrimSpace(script)) {
		if command, reply, ok := strings.Cut(strings.TrimSpace(line), " => "); ok {
			c.Expect(reply, strings.Fields(command)...)
		}
	}
}

func TestDocumentedReplies(t *testing.T) {
	c := servers.Start(t, servers.Redkite).Connect(t)
	expect(c, `
		BF.ADD bf item1 => :1
		BF.ADD bf item1 => :0
		BF.MADD bf item1 item2 item2 => *[:0 :1 :0]
		BF.EXISTS bf item2 => :1
		BF.MEXISTS bf item1 item2 item3 => *[:1 :1 :0]
		BF.CARD bf => :2
		BF.INFO bf => *[+Capacity :100 +Size :216 +Number of filters :1 +Number of items inserted :2 +Expansion rate :2]
		BF.INFO bf capacity => *[:100]
		BF.INFO bf other => -ERR Invalid information value
		TYPE bf => +MBbloom--
		BF.RESERVE bf 0.01 1000 => -ERR item exists

		BF.EXISTS none a => :0
		BF.CARD none => :0
		BF.INFO none => -ERR not found
		BF.SCANDUMP none 0 => -ERR not found
		BF.LOADCHUNK none 9 12345678 => -ERR not found
		BF.INSERT none NOCREATE ITEMS a => -ERR not found
		BF.INSERT none NOCREATE CAPACITY 5 ITEMS a => -ERR NOCREATE cannot be used with CAPACITY or ERROR
		BF.INSERT none CAPACITY 5 ITEMS => -ERR wrong number of arguments for 'bf.insert' command
		BF.INSERT none other ITEMS a => -ERR syntax error
		BF.RESERVE none x 10 => -ERR bad error rate
		BF.RESERVE none 1 10 => -ERR error rate must be in the range (0.000000, 1.000000)
		BF.RESERVE none 0.1 0 => -ERR capacity must be in the range [1, 1073741824]
		BF.RESERVE none 0.1 1 EXPANSION x => -ERR bad expansion
		BF.RESERVE none 0.1 1 EXPANSION 2 NONSCALING => -ERR nonscaling filters cannot expand
		BF.RESERVE none 1e-300 1000000000 => -ERR filter would be too large
		BF.LOADCHUNK none 1 junk => -ERR bad Bloom filter header
		CONFIG SET maxmemory 1gb => +OK
		BF.RESERVE none 0.001 1000000000 => -OOM command not allowed when used memory > 'maxmemory'.
		EXISTS none => :0

		SET text a => +OK
		BF.ADD text a => `+wrongType+`
		BF.CARD text => `+wrongType+`
		BF.RESERVE text 0.1 1 => `+wrongType+`
		BF.LOADCHUNK text 1 a => `+wrongType+`
		BF.MEXISTS text a => *[:0]

		BF.INSERT grows CAPACITY 2 ERROR 0.0001 EXPANSION 3 ITEMS a b ITEMS => *[:1 :1 :1]
		BF.INFO grows CAPACITY => *[:8]
		BF.INFO grows FILTERS => *[:2]
		BF.RESERVE fixed 0.0001 2 NONSCALING => +OK
		BF.MADD fixed a b c a => *[:1 :1 -ERR non scaling filter is full :0]
		BF.ADD fixed c => -ERR non scaling filter is full
		BF.LOADCHUNK fixed 9999 a => -ERR data outside the Bloom filter`)
	c.Must("HELLO", "3")
	expect(c, `
		BF.MADD bf item1 item3 => *[#f #t]
		BF.EXISTS bf item3 => #t
		BF.INFO bf ITEMS => %[+Number of items inserted :3]
		BF.INFO fixed EXPANSION => %[+Expansion rate _]`)
}

func pieces(c servers.Client, key string) (all [][]string) {
	for piece := []string{"0"}; ; all = append(all, piece) {
		if piece = c.Must("BF.SCANDUMP", key, piece[0]).Strings(); piece[0] == "0" {
			return all
		}
	}
}

func TestFilterSurvives(t *testing.T) {
	server := servers.Start(t, servers.Redkite, "--appendonly", "yes")
	c := server.Connect(t)
	items := make([]string, 20_000)
	for i := range items {
		items[i] = strconv.Itoa(i)
	}
	c.Must(append(strings.Fields("BF.INSERT original CAPACITY 4000 ERROR 0.000001 EXPANSION 5 ITEMS"), items...)...)
	c.Must("BF.ADD", "loaded", "overwritten")
	for _, piece := range pieces(c, "original") {
		c.Must("BF.LOADCHUNK", "loaded", piece[0], piece[1])
	}
	c.Must("COPY", "original", "copied")
	payload := c.Must("DUMP", "original").Text
	c.Must("RESTORE", "restored", "0", payload)
	check := func() {
		for _, key := range []string{"original", "loaded", "copied", "restored"} {
			if c.Must("DUMP", key).Text != payload || strings.Contains(c.Must(append([]string{"BF.MEXISTS", key}, items...)...).String(), ":0") {
				t.Errorf("%s is not the filter that was made", key)
			}
		}
	}
	check()
	if err := server.Restart(); err != nil {
		t.Fatal(err)
	}
	c = server.Connect(t)
	check()

	for _, peer := range []servers.Program{servers.Redis, servers.Valkey} {
		servers.Start(t, peer).Connect(t).Expect("-ERR Bad data format", "RESTORE", "k", "0", payload)
	}
}
