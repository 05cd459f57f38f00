package backup

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"redkite.dev/redkite/server/admin"
	"redkite.dev/redkite/test/managed"
	"redkite.dev/redkite/test/servers"
)

func TestABackupFromAReplicaLoadsInRedisAndInAnyShape(t *testing.T) {
	t.Parallel()
	place := newPlace(t)
	source, g := grouped(t, managed.Options{Replicas: 1})
	newWorkload(true).run(t, g.Primary(0).Addr, 600)
	g.Primary(0).Client().Must("FUNCTION", "LOAD", library)
	want := source.contents()
	m := source.backUp(place, "monday", "")

	file := getObject(t, place, "backups/monday/shard-0.rdb")
	if sum := sha256.Sum256(file); hex.EncodeToString(sum[:]) != m.Files[0].SHA256 || m.Files[0].Keys != int64(len(want)-1) {
		t.Errorf("the manifest does not describe the file: %+v", m)
	}
	redis := servers.Prepare(t, servers.Redis)
	must(t, os.WriteFile(filepath.Join(redis.Dir, "dump.rdb"), file, 0o600))
	must(t, redis.Start())
	read(t, redis.Connect(t)).shouldBe(t, want)

	three, sharded := grouped(t, managed.Options{Shards: 3})
	three.restore(place, admin.Point{Backup: "monday"})
	three.contents().shouldBe(t, want)
	sharded.Primary(2).Client().Expect(":42", "FCALL", "price", "0")

	three.backUp(place, "tuesday", "")
	one, server := standalone(t)
	one.restore(place, admin.Point{})
	server.Kill()
	must(t, server.Start())
	one.contents().shouldBe(t, want)
}

func TestARestoreInPlaceKeepsTheOldDataAndOutlivesAFailover(t *testing.T) {
	t.Parallel()
	place := newPlace(t)
	in, g := grouped(t, managed.Options{Replicas: 1})
	load := newWorkload(true)
	load.run(t, g.Primary(0).Addr, 200)
	want := in.contents()
	in.backUp(place, "good", "")
	load.run(t, g.Primary(0).Addr, 200)
	replaced := in.contents()

	waiter := g.Primary(0).Client()
	waiter.Send("BLPOP", "nothing", "0")
	must(t, waiter.Flush())
	g.Primary(0).Client().AwaitInfo("blocked_clients", "1")
	in.hold(admin.HoldOrder{ID: "undo", Keep: true})
	const refusal = "-LOADING The data is being restored from a backup"
	if reply, err := waiter.Receive(); err != nil || reply.String() != refusal {
		t.Errorf("a blocked client got %v, %v", reply, err)
	}
	order := admin.LoadOrder{ID: "undo", Restore: &admin.RestoreSource{Bucket: place, Point: admin.Point{Backup: "good"}}}
	kept := in.load(order, over)[0].Kept

	first := g.Primary(0)
	first.Kill()
	g.Await("another leads", func(shown admin.Topology) bool { return shown.Shards[0].Primary != first.Name })
	first.Revive()
	g.Settle()
	g.Primary(0).Client().Expect(refusal, "SET", "k", "v")
	first.Client().Expect(refusal, "GET", "k")
	in.finish(order)
	in.contents().shouldBe(t, want)
	read(t, first.Client()).shouldBe(t, want)

	if state := call(t, first, admin.Hold, admin.HoldOrder{ID: "undo", Keep: true}); state.Stage != admin.Released {
		t.Errorf("a load that was over began again: %+v", state)
	}
	old := servers.Prepare(t, servers.Redis, "--dir", filepath.Dir(kept), "--dbfilename", filepath.Base(kept), "--save", "")
	must(t, old.Start())
	read(t, old.Connect(t)).shouldBe(t, replaced)
}

func TestPlainFilesFromRedisAndValkeyLoad(t *testing.T) {
	t.Parallel()
	place, want := newPlace(t), contents{}
	var files []string
	for _, program := range []servers.Program{servers.Redis, servers.Valkey} {
		p := servers.Start(t, program)
		c := p.Connect(t)
		c.Must("HSETEX", program.Name, "EX", "100000", "FIELDS", "1", "f", "v")
		c.Must("SELECT", "3")
		c.Must("RPUSH", program.Name, "a", "b")
		c.Must("SAVE")
		data, err := os.ReadFile(filepath.Join(p.Dir, "dump.rdb"))
		must(t, err)
		putObject(t, place, program.Name+".rdb", data)
		for key, value := range read(t, c) {
			want[key] = value
		}
		files = append(files, program.Name+".rdb")
	}
	in, server := standalone(t)
	order := admin.LoadOrder{ID: "files", Restore: &admin.RestoreSource{Bucket: place, Files: files}}
	in.hold(admin.HoldOrder{ID: order.ID})
	in.clustered = true
	if failure := in.load(order, over)[0].Failure; !strings.Contains(failure, "database 3, and a cluster has only database 0") {
		t.Errorf("into a cluster: %q", failure)
	}
	in.clustered = false
	in.finish(order)
	must(t, server.Restart())
	in.contents().shouldBe(t, want)
	if ttl := server.Connect(t).Must("HTTL", "Valkey", "FIELDS", "1", "f").Elems[0].Int(); ttl < 90000 {
		t.Errorf("a field's deadline became %d", ttl)
	}
}

// fill adds data that does not compress.
func fill(c servers.Client, megabytes int) {
	value := make([]byte, 1<<20)
	for i := range megabytes {
		rand.Read(value)
		c.Must("SET", "blob:"+strconv.Itoa(i), string(value))
	}
}

func TestWhatIsDamagedOrDoesNotFitIsRefused(t *testing.T) {
	t.Parallel()
	place := newPlace(t)
	source, server := standalone(t, "--rdbchecksum", "no")
	fill(server.Connect(t), 12)
	m := source.backUp(place, "large", "")
	order := admin.LoadOrder{ID: "first", Restore: &admin.RestoreSource{Bucket: place, Point: admin.Point{Backup: "large"}}}

	in, target := standalone(t, "--maxmemory", "6mb", "--maxmemory-policy", "allkeys-lru")
	in.hold(admin.HoldOrder{ID: order.ID})
	if failure := in.load(order, over)[0].Failure; !strings.Contains(failure, "does not fit in maxmemory") {
		t.Errorf("with too little memory: %q", failure)
	}
	target.Connect(t).Must("CONFIG", "SET", "maxmemory", "0")
	in.load(order, func(s admin.LoadState) bool { return s.Stage == admin.Loaded })

	file := getObject(t, place, "backups/large/shard-0.rdb")
	file[len(file)/2+1000]++
	putObject(t, place, "backups/large/shard-0.rdb", file)
	order.ID = "second"
	in.hold(admin.HoldOrder{ID: order.ID})
	if failure := in.load(order, over)[0].Failure; !strings.Contains(failure, "shard-0.rdb is damaged") {
		t.Errorf("with a damaged file: %q", failure)
	}
	putObject(t, place, "backups/large/shard-0.rdb", file[:1000])
	_, err := in.find(place, admin.Point{Backup: "large"})
	wantError(t, err, "has 1000 bytes, and should have")

	if u := upload(t, server, admin.SnapshotOrder{Bucket: place, Backup: "large", Attempt: 2}); !strings.Contains(u.Failure, "is not overwritten") {
		t.Errorf("a finished backup was taken again: %+v", u)
	}
	half := upload(t, server, admin.SnapshotOrder{Bucket: place, Backup: "half"}).File
	half.Slots, m.Name = []admin.SlotRange{{First: 0, Last: 99}}, "half"
	m.Files = []admin.File{*half}
	_, err = admin.SealBackup.Call(t.Context(), server, admin.SealOrder{Bucket: place, Manifest: m})
	wantError(t, err, "no shard has the slots 100-16383")
	_, err = in.find(place, admin.Point{Backup: "half"})
	wantError(t, err, "there is no finished backup")
}

func TestRetentionKeepsTheLastBackupsAndTheirJournal(t *testing.T) {
	t.Parallel()
	place := newPlace(t)
	source, server := standalone(t)
	load := newWorkload(true)
	source.archive(place)
	source.backUp(place, "by-hand", "")
	var times []time.Time
	var states []contents
	for _, name := range []string{"n1", "n2", "n3"} {
		source.backUp(place, name, "nightly")
		load.run(t, server.Addr, 100)
		source.archive(place)
		times, states = append(times, moment(t)), append(states, source.contents())
		load.run(t, server.Addr, 100) // or the next backup could stand in for that moment
	}
	source.archive(place)
	chunks := len(objectsNamed(t, place, "journal", ".aof"))
	prune := func(order admin.PruneOrder, want ...string) {
		t.Helper()
		order.Bucket, order.Schedule = place, "nightly"
		if got := call(t, server, admin.PruneBackups, order); !slices.Equal(got, want) {
			t.Fatalf("%q remain, want %q", got, want)
		}
	}
	prune(admin.PruneOrder{MaxAge: time.Hour}, "n3", "n2", "n1")
	prune(admin.PruneOrder{Keep: 2}, "n3", "n2")
	if len(objectsNamed(t, place, "journal", ".aof")) >= chunks || len(objectsNamed(t, place, "journal", ".rdb")) > 0 || len(objects(t, place, "backups/n1")) > 0 {
		t.Errorf("too much remains: %q", objects(t, place, ""))
	}
	in, _ := standalone(t)
	if _, err := in.find(place, admin.Point{Time: times[0]}); err == nil {
		t.Error("a time whose journal was deleted was found")
	}
	in.restore(place, admin.Point{Time: times[1]})
	in.contents().shouldBe(t, states[1])

	prune(admin.PruneOrder{MaxAge: time.Nanosecond}, "n3")
	in.restore(place, admin.Point{Time: times[2]})
	in.contents().shouldBe(t, states[2])
	_, err := in.find(place, admin.Point{Backup: "by-hand"})
	must(t, err)
}
