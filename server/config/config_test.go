package config

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

func writeFile(t *testing.T, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(text), 0o640); err != nil {
		t.Fatal(err)
	}
	return path
}

func load(t *testing.T, args ...string) *Store {
	t.Helper()
	store, err := Load(args, strings.NewReader("hz 20\ntimeout 7"))
	if err != nil {
		t.Fatal(err)
	}
	return store
}

func expect(t *testing.T, store *Store, want map[string]string) {
	t.Helper()
	for name, value := range want {
		if got := store.Get(name); len(got) != 1 || got[0].Value != value {
			t.Errorf("%s is %v, want %q", name, got, value)
		}
	}
}

func TestDefaults(t *testing.T) {
	s := Default()
	if !s.AppendOnly || s.AppendFsync != FsyncAuto || !s.SyncReplication || s.MaxMemoryPolicy != NoEviction ||
		s.TCPKeepAlive != 5*time.Minute || s.ClientOutputBufferLimit.PubSub.Hard != 32<<20 || !filepath.IsAbs(s.Dir) {
		t.Errorf("%+v", s)
	}
	for _, d := range declare(s).all {
		if d.get() != d.initial && d.name != "dir" {
			t.Errorf("%s starts as %q, not %q", d.name, d.get(), d.initial)
		}
	}
}

func TestEveryFieldHasOneDeclaration(t *testing.T) {
	const directives = 9 // File to unused, MemberPasswords and GivenTLS
	declared := 0
	for _, d := range declare(Default()).all {
		if d.section != "" {
			declared++
		}
	}
	if fields := reflect.TypeFor[Settings]().NumField() - directives; fields != declared {
		t.Errorf("%d fields, %d declarations", fields, declared)
	}
}

func TestFileAsPeopleSaveIt(t *testing.T) {
	dir := t.TempDir()
	writeFile(t, dir, "10.inc", "maxclients 5\nsave 60 5")
	writeFile(t, dir, "20.inc", "maxclients 6")
	file := writeFile(t, dir, "redis.conf", "\xef\xbb\xbfPORT 7000\r\n  # it's a comment\r\n\r\n\tMaxMemory\t1GB  \r\n"+
		Line("dir", dir)+"\r\nrequirepass \"a b#\\x41\"\r\nsave 900 1\r\nsave \"300 10\"\r\ninclude *.inc\r\n"+
		"slaveof 127.0.0.1 7001\r\nhash-max-ziplist-entries 3\r\nactivedefrag YES\r\nuser a on >p\r\nrename-command KEYS ''")
	store := load(t, file)
	expect(t, store, map[string]string{
		"port": "7000", "maxmemory": "1073741824", "requirepass": "a b#A", "save": "900 1 300 10 60 5", "maxclients": "6",
		"replicaof": "127.0.0.1 7001", "hash-max-listpack-entries": "3", "activedefrag": "yes", "dir": dir,
	})
	s := store.Current()
	if want := []Directive{{Args: []string{"a", "on", ">p"}, Where: file + ":13"}}; !reflect.DeepEqual(s.Users, want) {
		t.Errorf("users %v", s.Users)
	}
	if len(s.RenameCommands) != 1 || !slices.Equal(s.RenameCommands[0].Args, []string{"KEYS", ""}) {
		t.Errorf("renames %v", s.RenameCommands)
	}
}

func TestErrorsNameTheLineAndNoValue(t *testing.T) {
	for line, want := range map[string]string{
		"maxmemroy secret":                 ":2: maxmemroy: unknown directive",
		"requirepass=secret":               ":2: requirepass=: unknown directive",
		"requirepass:secret":               ":2: requirepass:: unknown directive",
		"requirepass\u00a0secret":          `:2: "requirepass\xc2\xa0": unknown directive`,
		"requirepass secret word":          ":2: requirepass: wrong number of arguments",
		`requirepass "secret`:              ":2: unbalanced quotes",
		"port 70000":                       ":2: port: argument must be between 0 and 65535 inclusive",
		"loadmodule secret.so":             ":2: loadmodule: modules cannot be loaded",
		"include redis.conf":               "includes itself",
		"include missing.conf":             ":2: include: can't read config file",
		"sentinel monitor a b 1 1":         ":2: sentinel: sentinel directive while not in sentinel mode",
		"dir missing":                      "no such file or directory",
		"user a >secret\naclfile a":        ":2: users come either from aclfile or from user lines",
		"slaveof a 1\ncluster-enabled yes": "not allowed in cluster mode",
	} {
		dir := t.TempDir()
		_, err := Load([]string{writeFile(t, dir, "redis.conf", Line("dir", dir)+"\n"+line)}, nil)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got %v, want %q", line, err, want)
		}
	}
}

func TestCommandLine(t *testing.T) {
	file := writeFile(t, t.TempDir(), "redis.conf", "port 1\nhz 2\ntimeout 3")
	expect(t, load(t, file, "--save", "--port 4", "--timeout", "5", "--requirepass", "--x", "--bind", "127.0.0.1", "-::1", "-"),
		map[string]string{"save": "", "port": "4", "hz": "20", "timeout": "5", "requirepass": "--x", "bind": "127.0.0.1 -::1"})
	s := load(t, "--sentinel", "--sentinel", "monitor", "m", "127.0.0.1", "1", "2").Current()
	if !s.Sentinel || s.Port != 26379 || len(s.SentinelLines) != 1 {
		t.Errorf("%+v", s)
	}
	for _, args := range [][]string{{"--port"}, {"--port", "1", "2"}, {file, "port"}, {"--"}, {"-p", "1"}} {
		if _, err := Load(args, nil); err == nil {
			t.Errorf("%q was accepted", args)
		}
	}
}

// The expected values and errors are Redis 8.8's.
func TestSet(t *testing.T) {
	for _, c := range [][3]string{
		{"maxmemory", "1k", "1000"}, {"maxmemory", "1.5gb", "argument must be a memory value"},
		{"maxmemory-clients", "10%", "10%"}, {"maxmemory-clients", "101%", "percentage argument must be less or equal to 100"},
		{"hz", "1000", "500"}, {"hz", "01", "argument couldn't be parsed into an integer"},
		{"appendonly", "1", "argument must be 'yes' or 'no'"}, {"databases", "1", "can't set immutable config"},
		{"save", "+1 02", "1 2"}, {"save", "", ""}, {"save", "1  2", "Invalid save parameters"},
		{"notify-keyspace-events", "KEg$lshzxetdmnoca", "AKEm"}, {"notify-keyspace-events", "g$lshzxetdmnKE", "g$lshzxetdnKEm"},
		{"client-output-buffer-limit", "replica 1kb 2 3 pubsub 4 5 6", "normal 0 0 0 slave 1024 2 3 pubsub 4 5 6"},
		{"latency-tracking-info-percentiles", "50.0 33.123456789 0 100", "50 33.123457 0 100"},
		{"shutdown-on-sigint", "now force SAVE", "save now force"}, {"shutdown-on-sigint", "default now", "now"},
		{"dbfilename", "a/b", "dbfilename can't be a path, just a filename"}, {"repl-backlog-size", "1", "16384"},
		{"slowlog-log-slower-than", "-1", "-1"}, {"repl-diskless-load", "SWAPDB", "swapdb"},
	} {
		store := NewStore(Default())
		err := store.Set(c[0], c[1])
		got := store.Get(c[0])[0].Value
		if err != nil {
			got = strings.TrimPrefix(err.Error(), "CONFIG SET failed (possibly related to argument '"+c[0]+"') - ")
		}
		if got != c[2] {
			t.Errorf("%s %q gave %q, want %q", c[0], c[1], got, c[2])
		}
	}
}

func TestSetIsAllOrNone(t *testing.T) {
	store := NewStore(Default())
	before := store.Current()
	applied, notified, busy := before.Hz, 0, errors.New("busy")
	store.Watch(func(_, next *Settings) error { applied = next.Hz; return nil })
	store.Watch(func(_, next *Settings) error {
		if next.Port == 1 {
			return &SetError{Name: "port", Err: busy}
		}
		return nil
	})
	store.Notify(func(_, _ *Settings) { notified = store.Current().Hz })
	for _, rest := range [][]string{{"port", "1"}, {"port", "x"}, {"nosuch", "1"}, {"HZ", "3"}} {
		err := store.Set(append([]string{"hz", "50", "activedefrag", "yes"}, rest...)...)
		if e, ok := errors.AsType[*SetError](err); !ok || e.Name != rest[0] || store.Current() != before || applied != 10 || notified != 0 {
			t.Errorf("%q: %v, applied %d, notified %d", rest, err, applied, notified)
		}
	}
	if err := store.Set("hz", "50", "activedefrag", "yes"); err != nil || applied != 50 || notified != 50 {
		t.Errorf("%v, applied %d, notified %d", err, applied, notified)
	}
	if !reflect.DeepEqual(before, Default()) {
		t.Error("published settings were changed")
	}
}

func TestGet(t *testing.T) {
	got := NewStore(Default()).Get("HZ", "h?", "*-priority", "key-load-*", "nosuch", "primaryauth")
	if want := []Pair{{"HZ", "10", false}, {"replica-priority", "100", false}, {"slave-priority", "100", false}, {"primaryauth", "", true}}; !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestRewriteKeepsCommentsAndBeatsIncludes(t *testing.T) {
	dir := t.TempDir()
	included := writeFile(t, dir, "more.conf", "hz 30\nsave 5 5\ntimeout 9")
	file := writeFile(t, dir, "redis.conf", "# mine\nslave-priority 1\nhz 20\nsave 1 1\nsave 2 2\nuser old on\n"+Line("include", included))
	store := load(t, file, "--dir", dir, "--maxclients", "7")
	users := func() []Directive { return store.Current().Users }
	if err := errors.Join(
		store.Set("hz", "10", "timeout", "0", "save", "3 3", "masterauth", "a\nport 1", "bind", "", "notify-keyspace-events", "AKn", "activedefrag", "yes"),
		store.Update(func(s *Settings) { s.Users = []Directive{{Args: []string{"new", "on", "(~a +get)"}}} }),
		store.Rewrite(users),
	); err != nil {
		t.Fatal(err)
	}
	first, _ := os.ReadFile(file)
	if !strings.HasPrefix(string(first), "# mine\nreplica-priority 1\n") {
		t.Errorf("the file starts differently:\n%s", first)
	}
	reloaded := load(t, file).Current()
	reloaded.Users[0].Where = ""
	if !reflect.DeepEqual(reloaded, store.Current()) {
		t.Errorf("reloaded %+v\nfrom\n%s", reloaded, first)
	}
	var sizes [2]int64
	for i := range sizes {
		err := store.Rewrite(users)
		info, _ := os.Stat(file)
		if sizes[i] = info.Size(); err != nil || info.Mode() != 0o640 {
			t.Errorf("%v, mode %v", err, info.Mode())
		}
	}
	if sizes[0] != sizes[1] {
		t.Errorf("the file keeps growing: %v", sizes)
	}
	if err := NewStore(Default()).Rewrite(users); !errors.Is(err, ErrNoFile) {
		t.Error(err)
	}
}

func TestCheckNeedsNoFiles(t *testing.T) {
	if got, err := Normalize("dir", []string{"/no/such/"}); err != nil || got != "/no/such" {
		t.Errorf("%q, %v", got, err)
	}
	for _, name := range []string{"include", "loadmodule", "maxmemroy", "maxmemory"} {
		if _, err := Normalize(name, []string{"x"}); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func FuzzRewriteKeepsWhatWasLoaded(f *testing.F) {
	f.Add("save 1 2\nsave 3 4\nbind a -b\nmaxmemory-clients 5%\nslaveof h 1\nlogfile \"a\\nb\"\nclient-output-buffer-limit pubsub 1 2 3")
	f.Fuzz(func(t *testing.T, text string) {
		first, second := newLoader(false), newLoader(false)
		first.included, second.included = maxIncludes, maxIncludes // opens no files
		if first.readLines("fuzz", strings.Split(text, "\n")) != nil {
			return
		}
		lines, err := rewrite(first.settings, nil, nil)
		if err = errors.Join(err, second.readLines("rewritten", lines)); err != nil {
			t.Fatalf("%v in %q", err, lines)
		}
		for i, d := range first.table.all {
			if got := second.table.all[i].exact(); got != d.exact() {
				t.Errorf("%s was %q and is %q", d.name, d.exact(), got)
			}
		}
	})
}
