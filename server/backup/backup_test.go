package backup

import (
	"hash/crc32"
	"slices"
	"strings"
	"testing"
	"time"

	"redkite.dev/redkite/server/admin"
)

var epoch = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func ms(n int) time.Time { return epoch.Add(time.Duration(n) * time.Millisecond) }

func legOf(since, until, firstSlot, lastSlot int) *leg {
	return &leg{Since: ms(since), Until: ms(until), Slots: []admin.SlotRange{{First: firstSlot, Last: lastSlot}}}
}

func TestWhichTimeARestoreGets(t *testing.T) {
	// Slots 100 to 199 leave one shard at 1,000, and the other has them from the given time.
	handover := func(arrival int) []shardLegs {
		return []shardLegs{
			{legOf(0, 999, 0, 199), legOf(1000, 9000, 0, 99)},
			{legOf(0, arrival-1, 200, 16383), legOf(arrival, 8000, 100, 16383)},
		}
	}
	broken := []shardLegs{{legOf(0, 1000, 0, 16383), legOf(1100, 2000, 0, 16383)}}
	for name, c := range map[string]struct {
		shards      []shardLegs
		asked, want int
		refusal     string
	}{
		"before a move":                   {shards: handover(1030), asked: 500, want: 500},
		"after it":                        {shards: handover(1030), asked: 1030, want: 1030},
		"while no shard has the slots":    {shards: handover(1030), asked: 1010, want: 999},
		"while both have them":            {shards: handover(970), asked: 990, want: 969},
		"while none has them for long":    {shards: handover(5000), asked: 3000, refusal: "no shard has the slots 100-199"},
		"in however short a gap":          {shards: broken, asked: 1001, refusal: "has a gap"},
		"past the slowest shard's end":    {shards: handover(1030), asked: 8001, refusal: "reaches only to"},
		"before the start":                {shards: broken, asked: -1, refusal: "does not reach back"},
		"when a shard was never archived": {shards: handover(1030)[:1], asked: 500, refusal: "does not reach back"},
	} {
		got, err := (&history{name: "h", shards: c.shards}).reach(ms(c.asked))
		if c.refusal == "" && (err != nil || !got.Equal(ms(c.want))) || c.refusal != "" && (err == nil || !strings.Contains(err.Error(), c.refusal)) {
			t.Errorf("%s: got %v, %v", name, got.Sub(epoch), err)
		}
	}
}

func TestTwoHistoriesOfOneTimeAreNotChosenBetween(t *testing.T) {
	whole := []shardLegs{{legOf(0, 1000, 0, 16383)}}
	if _, _, err := historyAt([]*history{{name: "a", shards: whole}, {name: "b", shards: whole}}, ms(500)); err == nil || !strings.Contains(err.Error(), "name one") {
		t.Errorf("got %v", err)
	}
}

func TestWhichBackupsExpire(t *testing.T) {
	const day = 24 * time.Hour
	var backups []admin.Manifest
	for age, name := range []string{"0", "1", "other", "3", "4", "5"} {
		m := admin.Manifest{Name: name, Schedule: "nightly", Files: []admin.File{{Time: epoch.Add(-time.Duration(age) * day)}}}
		if name == "other" {
			m.Schedule = "weekly"
		}
		backups = append(backups, m)
	}
	for _, c := range []struct {
		keep  int
		age   time.Duration
		later time.Duration
		want  []string
	}{
		{keep: 2, want: []string{"3", "4", "5"}},
		{age: 2 * day, want: []string{"4", "5"}},
		{keep: 4, age: day / 2, want: []string{"5"}},
		{age: day, later: 100 * day, want: []string{"1", "3", "4", "5"}},
	} {
		if got := expired(backups, admin.PruneOrder{Schedule: "nightly", Keep: c.keep, MaxAge: c.age}, epoch.Add(c.later)); !slices.Equal(got, c.want) {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestABurstOfWritesKeepsItsTime(t *testing.T) {
	w := newLegWriter(nil, leg{Since: ms(0)}, nil)
	for _, at := range slices.Concat([]int{-5, 0}, slices.Repeat([]int{7}, 100), []int{3, 9}) {
		if err := w.write(t.Context(), []byte{0}); err != nil {
			t.Fatal(err)
		}
		w.note(ms(at).UnixMilli())
	}
	at := func(n int, offset int64) sample { return sample{ms(n).UnixMilli(), offset} }
	if want := []sample{at(0, 0), at(1, 2), at(7, 103), at(9, 104)}; !slices.Equal(w.samples, want) {
		t.Errorf("got %v, want %v", w.samples, want)
	}
}

func FuzzChunk(f *testing.F) {
	f.Add([]byte(samplesPrefix+`[{"t":1,"o":0}]`+"\r\nPING\r\n"), int64(6))
	f.Add([]byte(samplesPrefix), int64(0))
	f.Fuzz(func(t *testing.T, data []byte, size int64) {
		c := chunk{to: size, crc: crc32.Checksum(data, castagnoli)}
		if _, commands, err := c.parse(data); err == nil && int64(len(commands)) != size {
			t.Errorf("%d bytes of commands, where the name says %d", len(commands), size)
		}
		if _, _, err := c.parse(append(data, 0)); err == nil {
			t.Error("a longer chunk passed")
		}
	})
}
