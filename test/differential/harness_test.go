package differential

import (
	"bufio"
	"errors"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"time"

	"redkite.dev/redkite/client"
	"redkite.dev/redkite/test/servers"
)

// These tests run Redis against Redis, to show that the harness passes what is equal and catches what is not.

var everyRule = Family{
	Name:   "rules",
	Config: "--set-max-listpack-entries 2 --hash-max-listpack-entries 2 --zset-max-listpack-entries 2",
	Grammar: `
		SADD 's' member{1,9} => x3
		HSET 'h' (member value)...
		ZADD 'z' (float member)...
		XADD 'x' '1-*' member value => intact
		SMEMBERS 's' => unordered
		HGETALL 'h' => unordered-pairs
		SPOP 's' [count] => spop
		(SRANDMEMBER 's' [count]|HRANDFIELD 'h' [count [WITHVALUES]]|ZRANDMEMBER 'z' [count [WITHSCORES]]) => tame sample
		(SSCAN 's'|HSCAN 'h'|ZSCAN 'z') 0 [COUNT count] => scan
		HEXPIRE 'h' ttl FIELDS # member{#}
		HPTTL 'h' FIELDS # member{#} => milliseconds
	`,
}

func mixOf(t *testing.T, f Family) *Mix { return must(Mixes([]Family{f}))(t)[0] }

func TestHarnessPassesEqualServers(t *testing.T) {
	t.Parallel()
	mix := mixOf(t, everyRule)
	pair := StartPair(t, servers.Redis, servers.Redis, mix.Config...)
	for seed := range uint64(2) {
		if err := pair.Play(mix, seed); err != nil {
			t.Error(err)
		}
	}
}

func TestHarnessCatches(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		setting []string
		grammar string
		want    string
	}{
		"a reply":      {[]string{"--rename-command", "STRLEN", ""}, "SET key value\nSTRLEN key", `(?i)server:\n  STRLEN.*\n$`},
		"an encoding":  {[]string{"--set-max-intset-entries", "0"}, "SADD key 1 => intact", `server:\n  (?i:SADD) .* 1\n  # compare the keyspaces\n$`},
		"a lost write": {[]string{"--appendonly", "no"}, "SET key 1 => intact", `(?i)SET .* 1\n  # restart the subject`},
	} {
		t.Run(name, func(t *testing.T) {
			pair := StartPair(t, servers.Redis, servers.Redis)
			odd := pair.servers[subject]
			odd.Args = append(odd.Args, c.setting...)
			if err := odd.Restart(); err != nil {
				t.Fatal(err)
			}
			err := pair.Play(mixOf(t, Family{Grammar: c.grammar}), 1)
			if !errors.As(err, new(*Difference)) || !regexp.MustCompile(c.want).MatchString(err.Error()) {
				t.Errorf("got %v, want a difference that matches %s", err, c.want)
			}
		})
	}
}

func TestHarnessRunsTranscripts(t *testing.T) {
	t.Parallel()
	stage := must(StartPair(t, servers.Redis, servers.Redis).Stage(true))(t)
	defer stage.Close()
	for script, wantError := range map[string]string{
		"b! BLPOP l 0\nc! BLPOP l 0\nRPUSH l x\nb<\nc.":                         "",
		"b: CLIENT ID => shape save:id\nb! BLPOP l 0\nCLIENT UNBLOCK ${id}\nb<": "",
		"SET k v\nDUMP k => save:d\nRESTORE c 0 ${other.d}\na? v GET c":         "",
		"PING\nCONFIG GET port":                                                       "line 3: CONFIG GET port",
		"INFO server => kind save:i\nSET k ${i}":                                      "keyspaces differ",
		"a> PING\na> CONFIG GET port\na<":                                             "left over on connection a",
		"b: SUBSCRIBE c\nINFO server => kind save:i\nPUBLISH c ${i}\nb< => unordered": "line 5",
	} {
		err := stage.Run(must(ParseTranscript("== case\n"+script, nil))(t).Cases[0])
		if (err == nil) != (wantError == "") || err != nil && !strings.Contains(err.Error(), wantError) {
			t.Errorf("%q: got %v, want %q", script, err, wantError)
		}
	}
}

func TestRulesExcuseOnlyWhatTheyName(t *testing.T) {
	reply := func(words string) client.Reply {
		return must(client.ReadReply(bufio.NewReader(strings.NewReader(strings.ReplaceAll(words+" ", " ", "\r\n")))))(t)
	}
	for _, c := range []struct{ rule, want, same, different string }{
		{"unordered", "*2 :1 :2", "*2 :2 :1", "~2 :2 :1"},
		{"unordered-pairs", "*4 +a :1 +b :2", "*4 +b :2 +a :1", "*4 +a :2 +b :1"},
		{"unordered-deep", "*1 *2 :1 :2", "*1 *2 :2 :1", "*1 *2 :2 :2"},
		{"shape", "*1 :1", "*1 :2", "*1 +1"},
		{"kind", "*1 :1", "*0", "*-1"},
		{"encoding", "+int", "+embstr", "+listpack"},
		{"seconds", ":100", ":101", ":102"},
		{"milliseconds", "*2 :100 :-1", "*2 :110 :-1", "*2 :100 :-2"},
		{"timestamps", ":1800000000000", ":1800000000001", ":0"},
		{"float", ",1.5", ",1.5000000000001", ",1.5001"},
		{"mask:id", "%2 +id :1 +n :1", "%2 +id :2 +n :1", "%2 +id :1 +n :2"},
		{"mask:1", "*1 *2 :1 :1", "*1 *2 :1 :2", "*1 *2 :2 :1"},
		{"sample", "*2 +a +b", "*2 +c +a", "*2 +a +a"},
		{"sample", "*2 +a +b", "*2 +b +c", "*2 +a +d"},
	} {
		for got, want := range map[string]bool{c.same: true, c.different: false, "-ERR": false} {
			e := Exchange{
				Args: []string{"SRANDMEMBER", "k", "2"}, Got: reply(got), Want: reply(c.want), Skew: 10 * time.Millisecond,
				Oracle: func(...string) client.Reply { return reply("*3 +a +b +c") },
			}
			if agree(e, []Rule{must(findRule(c.rule, nil))(t)}) != want {
				t.Errorf("%s: %s against %s: want %t", c.rule, got, c.want, want)
			}
		}
	}
}

func TestGrammar(t *testing.T) {
	l := must(parseLine("C # (x 1.5){#} ['nx'|-1 x...] x{2,3} => intact", Pools{"x": OneOf("x")}, nil))(t)
	want := regexp.MustCompile(`^C (1( x 1.5){1}|2( x 1.5){2}|3( x 1.5){3}|4( x 1.5){4})( nx| -1( x){1,4})?( x){2,3}$`)
	rng, seen := rand.New(rand.NewPCG(1, 1)), map[string]bool{}
	for range 5000 {
		command := client.Join(l.draw(rng))
		if seen[command] = true; !want.MatchString(command) {
			t.Fatalf("%s does not fit the grammar", command)
		}
	}
	if len(seen) != 4*9 {
		t.Errorf("got %d of the grammar's 36 commands", len(seen))
	}
	for _, text := range []string{"C [A", "C A)", "C nosuchpool", "C A{2}", "C => nosuchrule"} {
		if _, err := parseLine(text, nil, nil); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}
