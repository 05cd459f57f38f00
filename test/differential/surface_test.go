package differential

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"redkite.dev/redkite/client"
	"redkite.dev/redkite/test/servers"
)

// surface holds each command and subcommand ("config|get") that Redkite serves.
type surface map[string]surfaceEntry

type surfaceEntry struct{ extra, apart bool }

func uncommented(t *testing.T, path string) []string {
	var words []string
	for line := range strings.Lines(string(must(os.ReadFile(path))(t))) {
		line, _, _ = strings.Cut(line, "#")
		words = append(words, strings.Fields(line)...)
	}
	return words
}

func readSurface(t *testing.T) surface {
	all := surface{}
	var group surfaceEntry
	for _, word := range uncommented(t, "testdata/surface.txt") {
		switch {
		case word[0] == '[':
			group = surfaceEntry{}
		case word == "apart":
			group.apart = true
		default:
			name, extra := strings.CutPrefix(word, "+")
			all[name] = surfaceEntry{extra, group.apart}
		}
	}
	return all
}

// names returns a command's name, and what would be its subcommand's.
func names(args []string) []string {
	return []string{strings.ToLower(args[0]), strings.ToLower(strings.Join(args[:min(2, len(args))], "|"))}
}

func TestSurfaceIsWhatThePeersShare(t *testing.T) {
	t.Parallel()
	redis := servers.Start(t, servers.Redis).Connect(t).Must("COMMAND", "LIST").Strings()
	valkey := servers.Start(t, servers.Valkey).Connect(t).Must("COMMAND", "LIST").Strings()
	surface := readSurface(t)
	for _, name := range slices.Concat(redis, slices.Collect(maps.Keys(surface))) {
		entry, listed := surface[name]
		if shared := slices.Contains(redis, name) && slices.Contains(valkey, name); shared != (listed && !entry.extra) {
			t.Errorf("%s: shared by the peers: %t; listed: %t; as an extra: %t", name, shared, listed, entry.extra)
		}
	}
}

func TestSurfaceIsCompared(t *testing.T) {
	t.Parallel()
	var commands [][]string
	for _, mix := range must(Mixes(families))(t) {
		commands = append(commands, mix.Commands()...)
	}
	for _, transcript := range transcripts(t) {
		commands = append(commands, transcript.Commands()...)
	}
	compared := map[string]bool{}
	for _, args := range commands {
		for _, name := range names(args) {
			compared[name] = true
		}
	}
	surface := readSurface(t)
	for _, name := range slices.Sorted(maps.Keys(surface)) {
		// Help texts are Redkite's own; TestSurfaceIsDeclared checks their form.
		if !compared[name] && !surface[name].apart && !strings.HasSuffix(name, "|help") {
			t.Errorf("%s is in no family's grammar and in no transcript", name)
		}
	}
}

// The parts of a COMMAND INFO entry, up to its subcommands, which are entries of the surface themselves.
var infoParts = []string{"name", "arity", "flags", "first key", "last key", "key step", "ACL categories", "tips", "key specs"}

func TestSurfaceIsDeclared(t *testing.T) {
	t.Parallel()
	connect := func(program servers.Program) servers.Client {
		conn := servers.Start(t, program).Connect(t)
		conn.Must("HELLO", "3")
		return conn
	}
	subjectProgram, _ := programs(false)
	subject, redis, valkey := connect(subjectProgram), connect(servers.Redis), connect(servers.Valkey)
	surface := readSurface(t)
	for _, name := range slices.Sorted(maps.Keys(surface)) {
		got, want := subject.Must("COMMAND", "INFO", name).Elems[0], redis.Must("COMMAND", "INFO", name).Elems[0]
		if want.Nil {
			if subjectProgram.Name == servers.Redis.Name {
				continue
			}
			want = valkey.Must("COMMAND", "INFO", name).Elems[0]
		}
		if len(got.Elems) < len(infoParts) {
			t.Errorf("%s is not declared: COMMAND INFO gives %s", name, got)
			continue
		}
		for i, part := range infoParts {
			if g, w := withoutNotes(got.Elems[i]).String(), withoutNotes(want.Elems[i]).String(); g != w {
				t.Errorf("%s: %s\n   got %s\n  want %s", name, part, g, w)
			}
		}
		if container, ok := strings.CutSuffix(name, "|help"); ok && container != "cluster" { // which a standalone server refuses
			help := must(subject.Do(container, "HELP"))(t)
			if len(help.Elems) < 2 || help.Elems[0].Kind != client.Status {
				t.Errorf("%s HELP gives %.200s, want lines of help", container, help)
			}
		}
	}
}

// withoutNotes drops the prose in key specs.
func withoutNotes(r client.Reply) client.Reply {
	return Rewrite(r, func(part client.Reply) client.Reply {
		if part.Kind == client.Map && len(part.Elems) > 0 && part.Elems[0].Text == "notes" {
			part.Elems = part.Elems[2:]
		}
		return part
	})
}

func TestKeysAreFoundAsRedisFindsThem(t *testing.T) {
	t.Parallel()
	subject, oracle := programs(false)
	conn := must(StartPair(t, subject, oracle).dial(true))(t)
	defer conn.close()
	failed := map[string]bool{}
	for _, mix := range must(Mixes(families))(t) {
		for i, args := range mix.Commands() {
			if name := names(args)[0]; i%5 == 0 && !mix.Valkey && mix.Name != "mixed" && !failed[name] {
				if _, err := conn.compare(nil, append([]string{"COMMAND", "GETKEYSANDFLAGS"}, args...)...); err != nil {
					failed[name] = true
					t.Error(err)
				}
			}
		}
	}
}
