package backup

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"redkite.dev/redkite/server/admin"
	"redkite.dev/redkite/test/managed"
	"redkite.dev/redkite/test/servers"
)

var newGolden = servers.NewGoldenFlag()

// A memory is what a golden bucket has to give for a point.
type memory struct {
	Point admin.Point
	Data  contents
}

// writeGolden archives a cluster through a backup, a switchover and a move of slots.
func writeGolden(t *testing.T, dir string) {
	place := newPlace(t)
	source, g := grouped(t, managed.Options{Shards: 2, Replicas: 1})
	load := newWorkload(false)
	var memories []memory
	work := func() {
		source.archive(place)
		load.run(t, g.Primary(0).Addr, 30)
		for _, s := range source.shards() {
			c := s.primary.Connect(t)
			for _, key := range c.Must("KEYS", "*").Strings() {
				c.Must("EXPIREAT", key, "9999999999", "XX")
			}
		}
		source.archive(place)
		memories = append(memories, memory{admin.Point{Time: moment(t).UTC()}, source.contents()})
		source.archive(place)
	}
	for _, s := range source.shards() {
		s.primary.Connect(t).Must("FUNCTION", "LOAD", library)
	}
	work()
	source.backUp(place, "nightly-1", "nightly")
	memories = append(memories, memory{admin.Point{Backup: "nightly-1"}, source.contents()})
	managed.Order(g, admin.Switchover, admin.MemberOrder{})
	g.Settle()
	work()
	managed.Order(g, admin.MoveSlots, admin.Move{From: 0, To: 1, Slots: []admin.SlotRange{{First: 4000, Last: 7999}}})
	g.Settle()
	work()
	memories = append(memories, memory{admin.Point{}, source.contents()})
	for _, p := range g.Pods() {
		p.Kill()
	}
	for _, name := range objects(t, place, "") {
		file := filepath.Join(dir, "bucket", name)
		must(t, os.MkdirAll(filepath.Dir(file), 0o755))
		must(t, os.WriteFile(file, getObject(t, place, name), 0o644))
	}
	text, err := json.MarshalIndent(memories, "", " ")
	must(t, err)
	must(t, os.WriteFile(filepath.Join(dir, "points.json"), append(text, '\n'), 0o644))
}

func TestBucketsOfEarlierReleases(t *testing.T) {
	t.Parallel()
	in, _ := standalone(t)
	for _, dir := range servers.Releases(t, *newGolden, func(dir string) { writeGolden(t, dir) }) {
		place, files := newPlace(t), os.DirFS(filepath.Join(dir, "bucket"))
		must(t, fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			data, err := fs.ReadFile(files, name)
			putObject(t, place, name, data)
			return err
		}))
		text, err := os.ReadFile(filepath.Join(dir, "points.json"))
		must(t, err)
		var memories []memory
		must(t, json.Unmarshal(text, &memories))
		for _, m := range memories {
			t.Logf("restoring %+v of %s", m.Point, dir)
			in.restore(place, m.Point)
			in.contents().shouldBe(t, m.Data)
		}
	}
}
