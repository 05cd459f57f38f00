package backup

import (
	"bytes"
	"crypto/rand"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"redkite.dev/redkite/server/admin"
	"redkite.dev/redkite/test/servers"
)

func TestADamagedBackupKeepsNoTimeFromBeingRestored(t *testing.T) {
	t.Parallel()
	place := newPlace(t)
	source, server := standalone(t)
	load, d := newWorkload(true), new(diary)
	source.archive(place)
	load.run(t, server.Addr, 50)
	source.backUp(place, "b", "nightly")
	load.run(t, server.Addr, 50)
	d.note(source, place)
	source.archive(place)

	const manifest, file = "backups/b/manifest.json", "backups/b/shard-0.rdb"
	in, _ := standalone(t)
	sound := getObject(t, place, manifest)
	for _, damaged := range [][]byte{sound[:40], []byte("{}"), regexp.MustCompile(`"offset": \d+`).ReplaceAll(sound, []byte(`"offset": 0`))} {
		putObject(t, place, manifest, damaged)
		d.check(in, place)
		for _, point := range []admin.Point{{}, {Backup: "b"}} {
			_, err := in.find(place, point)
			wantError(t, err, "manifest.json is damaged")
		}
		_, err := admin.PruneBackups.Call(t.Context(), server, admin.PruneOrder{Bucket: place, Schedule: "nightly", Keep: 1})
		wantError(t, err, "manifest.json is damaged")
	}
	putObject(t, place, manifest, sound)
	putObject(t, place, file, []byte("short"))
	d.check(in, place)

	putObject(t, place, objectsNamed(t, place, "journal", "base.rdb")[0], []byte("short"))
	_, err := in.find(place, admin.Point{Time: d.times[0]})
	wantError(t, err, "shard-0.rdb is damaged")
}

func TestADamagedLegCostsOnlyTheTimesThatItMayDecide(t *testing.T) {
	t.Parallel()
	place := newPlace(t)
	source, server := standalone(t)
	load, d := newWorkload(true), new(diary)
	source.archive(place)
	work := func() {
		load.run(t, server.Addr, 30)
		d.note(source, place)
		load.run(t, server.Addr, 30)
		source.archive(place)
	}
	work()
	quiet := moment(t)
	source.archive(place)
	must(t, server.Restart())
	source.archive(place)
	load.run(t, server.Addr, 30)
	lost := moment(t)
	source.archive(place)
	server.Kill()
	legs := objectsNamed(t, place, "journal", "leg.json")
	putObject(t, place, legs[len(legs)-1], []byte("{"))
	must(t, server.Start())
	source.archive(place)
	work()

	in, _ := standalone(t)
	d.check(in, place)
	for _, point := range []admin.Point{{}, {Time: quiet}, {Time: lost}} {
		_, err := in.find(place, point)
		wantError(t, err, "leg.json is damaged")
	}

	source.backUp(place, "older", "nightly")
	source.backUp(place, "newer", "nightly")
	_, err := admin.PruneBackups.Call(t.Context(), server, admin.PruneOrder{Bucket: place, Schedule: "nightly", Keep: 1})
	wantError(t, err, "leg.json is damaged")
	if _, err := in.find(place, admin.Point{Backup: "older"}); err != nil {
		t.Errorf("retention failed, and yet took a backup: %v", err)
	}
}

func TestReplacedDataIsKeptForTwoRestoresAndAWeek(t *testing.T) {
	t.Parallel()
	in, server := standalone(t)
	replaced := func() []string {
		files, err := filepath.Glob(filepath.Join(server.Dir, "replaced-*"))
		must(t, err)
		return files
	}
	var kept []string
	for range 3 {
		id := rand.Text()
		in.hold(admin.HoldOrder{ID: id, Keep: true})
		kept = append(kept, call(t, server, admin.Release, admin.ReleaseOrder{ID: id}).Kept)
	}
	if got := replaced(); !slices.Equal(got, slices.Sorted(slices.Values(kept[1:]))) {
		t.Fatalf("of %q, these remain: %q", kept, got)
	}

	server.Kill()
	record := filepath.Join(server.Dir, "redkite-load.json")
	text, err := os.ReadFile(record)
	must(t, err)
	must(t, os.WriteFile(record, bytes.Replace(text, []byte(`"keptUntil":"2`), []byte(`"keptUntil":"1`), 1), 0o600))
	must(t, server.Start())
	servers.Eventually(t, "their time is up", func() bool {
		return len(replaced()) == 0 && call(t, server, admin.DescribeLoad, admin.None{}).Kept == ""
	})
}
