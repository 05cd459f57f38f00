package differential

import (
	"errors"
	"flag"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"redkite.dev/redkite/test/servers"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the seed of the first round")
	rounds    = flag.Uint64("rounds", 4, "rounds for each family")
	selfCheck = flag.Bool("self", false, "compare the oracle with itself, to check a grammar or a transcript")
)

// maxFailures ends a family's rounds once there is enough to read.
const maxFailures = 4

var families []Family

// register adds a family, from a declaration in a file of its own.
func register(f Family) bool {
	families = append(families, f)
	return true
}

// programs returns the subject and the oracle.
func programs(valkey bool) (servers.Program, servers.Program) {
	oracle := servers.Redis
	if valkey {
		oracle = servers.Valkey
	}
	if *selfCheck {
		return oracle, oracle
	}
	return servers.Redkite, oracle
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func TestRandom(t *testing.T) {
	for _, mix := range must(Mixes(families))(t) {
		t.Run(mix.Name, func(t *testing.T) {
			t.Parallel()
			subject, oracle := programs(mix.Valkey)
			pair := StartPair(t, subject, oracle, mix.Config...)
			failures := 0
			for seed := *firstSeed; seed < *firstSeed+*rounds && failures < maxFailures; seed++ {
				if err := pair.Play(mix, seed); err != nil {
					t.Errorf("%vor: go test ./test/differential -run 'Random/^%s$' -seed %d -rounds 1\n", err, mix.Name, seed)
					if failures++; !errors.As(err, new(*Difference)) {
						return
					}
				}
			}
		})
	}
}

// transcripts returns every transcript by the name of its file.
func transcripts(t *testing.T) map[string]*Transcript {
	rules := Rules{}
	for _, f := range families {
		maps.Copy(rules, f.Rules)
	}
	all := map[string]*Transcript{}
	for _, path := range must(filepath.Glob("testdata/transcripts/*.txt"))(t) {
		transcript, err := ParseTranscript(string(must(os.ReadFile(path))(t)), rules)
		if err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		all[strings.TrimSuffix(filepath.Base(path), ".txt")] = transcript
	}
	return all
}

func TestTranscripts(t *testing.T) {
	for name, transcript := range transcripts(t) {
		for protocol, resp3 := range map[string]bool{"RESP2": false, "RESP3": true} {
			t.Run(name+"/"+protocol, func(t *testing.T) {
				t.Parallel()
				subject, oracle := programs(transcript.Valkey)
				stage := must(StartPair(t, subject, oracle, transcript.Config...).Stage(resp3))(t)
				defer stage.Close()
				for _, c := range transcript.Cases {
					if err := stage.Run(c); err != nil {
						t.Errorf("%s.txt: %s: %v", name, c.Name, err)
					}
				}
			})
		}
	}
}

func TestRecorded(t *testing.T) {
	for _, path := range must(filepath.Glob("testdata/compat/*.json"))(t) {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".json"), func(t *testing.T) {
			t.Parallel()
			subject, _ := programs(false)
			server := servers.Start(t, subject, "--save", "", "--appendonly", "no")
			for _, c := range must(ReadRecorded(path))(t) {
				if err := c.Run(server); err != nil {
					t.Errorf("%s: %v", c.Name, err)
				}
			}
		})
	}
}
