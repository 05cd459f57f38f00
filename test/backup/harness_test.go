// Package backup tests backups, archives, restores and imports on real processes and a real S3 server.
package backup

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"maps"
	mathrand "math/rand/v2"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"

	"redkite.dev/redkite/client"
	"redkite.dev/redkite/server/admin"
	"redkite.dev/redkite/test/managed"
	"redkite.dev/redkite/test/s3"
	"redkite.dev/redkite/test/servers"
)

var (
	storage      *s3.Server
	startStorage = sync.OnceValue(func() (err error) {
		storage, err = s3.Start()
		return err
	})
)

func TestMain(m *testing.M) {
	// Servers inherit the environment, and no test may use an identity that the machine has.
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			os.Unsetenv(name)
		}
	}
	code := m.Run()
	if storage != nil {
		if err := storage.Close(); err != nil {
			fmt.Println(err)
			code = 1
		}
	}
	os.Exit(code)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newPlace(t testing.TB) admin.Bucket {
	t.Helper()
	must(t, startStorage())
	return storage.Bucket(rand.Text())
}

// objects returns the names under a place's directory, in order.
func objects(t testing.TB, place admin.Bucket, dir string) (names []string) {
	t.Helper()
	for object := range storage.Client.ListObjectsIter(t.Context(), place.Name, minio.ListObjectsOptions{Prefix: path.Join(place.Prefix, dir) + "/", Recursive: true}) {
		must(t, object.Err)
		names = append(names, strings.TrimPrefix(object.Key, place.Prefix+"/"))
	}
	slices.Sort(names)
	return names
}

func objectsNamed(t testing.TB, place admin.Bucket, dir, suffix string) []string {
	t.Helper()
	return slices.DeleteFunc(objects(t, place, dir), func(name string) bool { return !strings.HasSuffix(name, suffix) })
}

func getObject(t testing.TB, place admin.Bucket, name string) []byte {
	t.Helper()
	object, err := storage.Client.GetObject(t.Context(), place.Name, path.Join(place.Prefix, name), minio.GetObjectOptions{})
	must(t, err)
	defer object.Close()
	data, err := io.ReadAll(object)
	must(t, err)
	return data
}

func putObject(t testing.TB, place admin.Bucket, name string, data []byte) {
	t.Helper()
	_, err := storage.Client.PutObject(t.Context(), place.Name, path.Join(place.Prefix, name), strings.NewReader(string(data)), int64(len(data)), minio.PutObjectOptions{})
	must(t, err)
}

func call[Request, Answer any](t testing.TB, conn admin.Conn, op admin.Op[Request, Answer], request Request) (answer Answer) {
	t.Helper()
	var err error
	_ = servers.Until(op.Name, func() bool { // the last answer tells more
		answer, err = op.Call(context.Background(), conn, request)
		return !admin.TryAgain.Is(err)
	})
	if err != nil {
		t.Fatalf("%s: %v", op.Name, err)
	}
	return answer
}

// await is servers.Eventually for what takes a while, and says how things last stood.
func await[T any](t testing.TB, what string, look func() (T, bool)) (seen T) {
	t.Helper()
	err := servers.Until(what, func() (ok bool) {
		if seen, ok = look(); !ok {
			time.Sleep(15 * time.Millisecond)
		}
		return ok
	})
	if err != nil {
		t.Fatalf("%v: %+v", err, seen)
	}
	return seen
}

func wantError(t testing.TB, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got the error %v, want one with %q", err, text)
	}
}

var allSlots = []admin.SlotRange{{First: 0, Last: 16383}}

// A shard is what the operator would know of one.
type shard struct {
	primary *servers.Process
	members []admin.Conn // the primary first
	slots   []admin.SlotRange
}

// An install is a server or a group. It finds its shards anew each time.
type install struct {
	t         testing.TB
	clustered bool
	shards    func() []shard
}

func standalone(t testing.TB, args ...string) (install, *servers.Process) {
	p := servers.Start(t, servers.Redkite, append([]string{"--save", ""}, args...)...)
	return install{t, false, func() []shard { return []shard{{p, []admin.Conn{p}, allSlots}} }}, p
}

func grouped(t testing.TB, o managed.Options) (install, *managed.Group) {
	g := managed.Start(t, o)
	return install{t, o.Shards > 0, func() (shards []shard) {
		for i := range g.Members {
			primary := g.Primary(i)
			s := shard{primary.Process, []admin.Conn{primary}, allSlots}
			if o.Shards > 0 {
				s.slots = g.Await("it answers", func(admin.Topology) bool { return true }).Shards[i].Slots
			}
			for _, p := range g.Members[i] {
				if p != primary {
					s.members = append(s.members, p)
				}
			}
			shards = append(shards, s)
		}
		return shards
	}}, g
}

func upload(t testing.TB, from admin.Conn, order admin.SnapshotOrder) admin.Upload {
	t.Helper()
	return await(t, "the upload is over", func() (admin.Upload, bool) {
		u := call(t, from, admin.Snapshot, order)
		return u, u.File != nil || u.Failure != ""
	})
}

// backUp takes each shard's file from its last member.
func (in install) backUp(place admin.Bucket, name, schedule string) admin.Manifest {
	in.t.Helper()
	m, shards := admin.Manifest{Name: name, Schedule: schedule}, in.shards()
	for i, s := range shards {
		offset := call(in.t, s.members[0], admin.DescribeLoad, admin.None{}).Offset
		u := upload(in.t, s.members[len(s.members)-1], admin.SnapshotOrder{Bucket: place, Backup: name, Shard: i, Offset: offset})
		if u.File == nil {
			in.t.Fatal(u.Failure)
		}
		m.Files = append(m.Files, *u.File)
	}
	call(in.t, shards[0].members[0], admin.SealBackup, admin.SealOrder{Bucket: place, Manifest: m})
	return m
}

func archiveOrder(place admin.Bucket, shard int) admin.ArchiveOrder {
	return admin.ArchiveOrder{Bucket: &place, History: "first", Shard: shard, Interval: 100 * time.Millisecond}
}

// archive returns when every shard's archive reaches past the present.
func (in install) archive(place admin.Bucket) {
	in.t.Helper()
	now := time.Now()
	for i, s := range in.shards() {
		for _, member := range s.members {
			call(in.t, member, admin.Archive, archiveOrder(place, i))
		}
		await(in.t, "the archive has caught up", func() (admin.Archiving, bool) {
			state := call(in.t, s.members[0], admin.Archive, archiveOrder(place, i))
			return state, state.Until.After(now)
		})
	}
}

// moment returns a time that is in a later millisecond than any before the call, and an earlier than any after.
func moment(t testing.TB) time.Time {
	t.Helper()
	const margin = 2 * time.Millisecond
	at := time.Now().Add(margin)
	servers.Eventually(t, "the clock has moved on", func() bool { return time.Since(at) > margin })
	return at
}

func (in install) hold(order admin.HoldOrder) {
	in.t.Helper()
	for _, s := range in.shards() {
		for _, member := range s.members {
			await(in.t, "it is held", func() (admin.LoadState, bool) {
				state := call(in.t, member, admin.Hold, order)
				return state, state.Stage == admin.Held
			})
		}
	}
}

// load gives every primary the order until all their states will do.
func (in install) load(order admin.LoadOrder, done func(admin.LoadState) bool) []admin.LoadState {
	in.t.Helper()
	shards := in.shards()
	return await(in.t, "the load has come far enough", func() (states []admin.LoadState, all bool) {
		for _, s := range shards {
			order.Slots, order.Clustered = s.slots, in.clustered
			states = append(states, call(in.t, s.members[0], admin.Load, order))
		}
		return states, !slices.ContainsFunc(states, func(s admin.LoadState) bool { return !done(s) })
	})
}

func over(s admin.LoadState) bool { return s.Stage == admin.Loaded || s.Stage == admin.Held }

func (in install) finish(order admin.LoadOrder) {
	in.t.Helper()
	for _, state := range in.load(order, over) {
		if state.Stage != admin.Loaded {
			in.t.Fatal(state.Failure)
		}
	}
	for _, s := range in.shards() {
		for _, member := range s.members {
			call(in.t, member, admin.Release, admin.ReleaseOrder{ID: order.ID})
		}
	}
}

func (in install) find(place admin.Bucket, point admin.Point) (admin.Point, error) {
	return admin.FindPoint.Call(context.Background(), in.shards()[0].members[0], admin.RestoreSource{Bucket: place, Point: point, Clustered: in.clustered})
}

func (in install) restore(place admin.Bucket, point admin.Point) {
	in.t.Helper()
	point, err := in.find(place, point)
	must(in.t, err)
	order := admin.LoadOrder{ID: rand.Text(), Restore: &admin.RestoreSource{Bucket: place, Point: point}}
	in.hold(admin.HoldOrder{ID: order.ID})
	in.finish(order)
}

// contents is each key's value in a form that no encoding changes.
type contents map[string]string

// read fails if a server has a key that it does not serve, or that another has too.
func read(t testing.TB, from ...servers.Client) contents {
	t.Helper()
	all := contents{}
	for _, c := range from {
		info, err := c.Info("keyspace")
		must(t, err)
		for db := range info {
			if db != "db0" || len(info) > 1 {
				c.Must("SELECT", strings.TrimPrefix(db, "db"))
			}
			for _, key := range c.Must("KEYS", "*").Strings() {
				if _, doubled := all[db+" "+key]; doubled {
					t.Fatalf("two servers have %q", key)
				}
				all[db+" "+key] = describe(c, key)
			}
		}
		if _, err := c.Do("SELECT", "0"); err != nil {
			t.Fatal(err)
		}
		for _, library := range c.Must("FUNCTION", "LIST").Elems {
			all["library "+library.Field("library_name").Text] = ""
		}
	}
	return all
}

func describe(c servers.Client, key string) string {
	kind := c.Must("TYPE", key).Text
	var value client.Reply
	switch kind {
	case "string":
		value = c.Must("GET", key)
	case "list":
		value = c.Must("LRANGE", key, "0", "-1")
	case "zset":
		value = c.Must("ZRANGE", key, "0", "-1", "WITHSCORES")
	case "stream":
		value = c.Must("XRANGE", key, "-", "+")
	case "set":
		value.Text = fmt.Sprint(slices.Sorted(slices.Values(c.Must("SMEMBERS", key).Strings())))
	case "hash":
		fields := map[string]string{}
		for pair := range slices.Chunk(c.Must("HGETALL", key).Strings(), 2) {
			fields[pair[0]] = pair[1]
		}
		value.Text = fmt.Sprint(fields)
	}
	return fmt.Sprint(kind, " ", value, " volatile:", c.Must("TTL", key).Int() > 0)
}

func (in install) contents() contents {
	in.t.Helper()
	var primaries []servers.Client
	for _, s := range in.shards() {
		primaries = append(primaries, s.primary.Connect(in.t))
	}
	return read(in.t, primaries...)
}

func (got contents) shouldBe(t testing.TB, want contents) {
	t.Helper()
	if len(want) == 0 {
		t.Fatal("there is nothing to compare")
	}
	var wrong []string
	both := maps.Clone(want)
	maps.Copy(both, got)
	for key := range both {
		g, has := got[key]
		if w, should := want[key]; has != should || g != w {
			wrong = append(wrong, fmt.Sprintf("%s: got %.200q, want %.200q", key, g, w))
		}
	}
	if slices.Sort(wrong); len(wrong) > 0 {
		t.Fatalf("%d of %d keys differ:\n%s", len(wrong), len(both), strings.Join(wrong[:min(len(wrong), 10)], "\n"))
	}
}

const library = "#!lua name=shop\nredis.register_function('price', function() return 42 end)"

// A workload is a seeded run of writes of every type, most of which go wrong if they are repeated or left out.
type workload struct {
	*mathrand.Rand
	// mixing adds commands whose keys are in different slots.
	mixing bool
	step   int
}

func newWorkload(mixing bool) *workload {
	return &workload{Rand: mathrand.New(mathrand.NewPCG(1, 2)), mixing: mixing}
}

func (w *workload) next() []string {
	w.step++
	key := func(kind string) string { return kind + ":" + strconv.Itoa(w.IntN(25)) }
	n := strconv.Itoa(w.step)
	commands := [][]string{
		{"INCR", key("n")}, {"APPEND", key("s"), n}, {"SET", key("s"), n, "EX", "100000"}, {"DEL", key("s")},
		{"RPUSH", key("l"), n, n}, {"LPOP", key("l")}, {"HINCRBY", key("h"), key("f"), n}, {"SADD", key("set"), n},
		{"ZINCRBY", key("z"), n, key("m")}, {"XADD", key("x"), n + "-1", "f", n}, {"PERSIST", key("s")},
	}
	if w.mixing {
		commands = append(commands, [][]string{
			{"LMOVE", key("l"), key("l"), "LEFT", "RIGHT"}, {"COPY", key("h"), key("h"), "REPLACE"}, {"RENAME", key("s"), key("s")},
			{"MSET", key("s"), n, key("s"), n, key("s"), n}, {"UNLINK", key("set"), key("z")}, {"SUNIONSTORE", key("set"), key("set"), key("set")},
			{"SORT", key("set"), "BY", "nosuch:*", "GET", "n:*", "ALPHA", "LIMIT", "0", "0", "STORE", key("sorted")},
		}...)
	}
	return commands[w.IntN(len(commands))]
}

// run sends writes to a server, and follows it to others. Errors such as a missing key are part of the load.
func (w *workload) run(t testing.TB, addr string, steps int) {
	t.Helper()
	conns := map[string]*client.Conn{}
	for range steps {
		command, at := w.next(), addr
		for {
			if conns[at] == nil {
				conn, err := client.Options{Addr: at, Timeout: servers.Patience}.Dial()
				must(t, err)
				defer conn.Close()
				conns[at] = conn
			}
			reply, err := conns[at].Do(command...)
			must(t, err)
			if words := strings.Fields(reply.Text); reply.Err() == nil || words[0] == "ERR" {
				break
			} else if words[0] != "MOVED" {
				t.Fatalf("%q: %v", command, reply.Err())
			} else {
				at = words[2]
			}
		}
	}
}
