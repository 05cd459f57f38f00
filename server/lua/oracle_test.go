package lua_test

import (
	"flag"
	"os"
	"strings"
	"testing"

	"redkite.dev/redkite/server/lua/luatest"
	"redkite.dev/redkite/test/servers"
)

var programs = flag.Uint64("programs", 200, "how many generated programs to compare with Redis")

// firstDifference returns the first line in which two outputs differ.
func firstDifference(got, want string) (string, string) {
	for got != want {
		gotLine, gotRest, _ := strings.Cut(got, "\n")
		wantLine, wantRest, _ := strings.Cut(want, "\n")
		if gotLine != wantLine {
			return gotLine, wantLine
		}
		got, want = gotRest, wantRest
	}
	return "", ""
}

func TestGeneratedProgramsAgreeWithRedis(t *testing.T) {
	redis := servers.Start(t, servers.Redis).Connect(t)
	s := luatest.NewState(1 << 30)
	for seed := range *programs {
		source := luatest.Program(seed)
		want := redis.Must("EVAL", source, "0").Text
		if got := luatest.Run(s, source); got != want {
			got, want = firstDifference(got, want)
			t.Errorf("seed %d:\n got %q\nwant %q", seed, got, want)
		}
	}
}

// Each line of the file is a chunk, or "=" and a list of expressions. A "¶" stands for a line break.
func TestProbesAgreeWithRedis(t *testing.T) {
	probes, err := os.ReadFile("testdata/probes.txt")
	if err != nil {
		t.Fatal(err)
	}
	redis := servers.Start(t, servers.Redis).Connect(t)
	s := luatest.NewState(1 << 30)
	const runner = luatest.Prelude + `local f, e = loadstring(source, '=probe') return f and show(pcall(f)) or e`
	for line := range strings.Lines(string(probes)) {
		source := strings.ReplaceAll(strings.TrimSuffix(line, "\n"), "¶", "\n")
		if list, ok := strings.CutPrefix(source, "="); ok {
			source = "return " + list
		}
		want := redis.Must("EVAL", "local source = ARGV[1] "+runner, "0", source).Text
		if got := luatest.Run(s, "local source = ... "+runner, source); got != want {
			t.Errorf("%s\n got %.300q\nwant %.300q", source, got, want)
		}
	}
}
