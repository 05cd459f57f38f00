package keyspace

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/resp"
)

func slotRange(first, last int) *SlotSet {
	var s SlotSet
	s.AddRange(first, last)
	return &s
}

func within(all map[string]string, slots *SlotSet, wanted bool) map[string]string {
	all = maps.Clone(all)
	maps.DeleteFunc(all, func(name, _ string) bool { return slots.Has(int(Slot([]byte(name)))) != wanted })
	return all
}

func TestSlotsCountAndListTheirKeys(t *testing.T) {
	ks := newKeyspace(t)
	fill(ks, 0, 40_000, 8, NoDeadline)
	want := map[int]int64{}
	ks.Access().Exclusively(func(tx *Tx) {
		for n := range 40_000 {
			if k := &keyOf(n)[0]; n%3 == 0 {
				tx.Delete(k)
			} else {
				want[k.Slot()]++
			}
		}
		for slot := range Slots {
			var listed int64
			tx.KeysInSlot(slot, 3, func(name []byte) {
				if listed++; int(Slot(name)) != slot {
					t.Errorf("%s is not in slot %d", name, slot)
				}
			})
			if got := tx.CountInSlot(slot); got != want[slot] || listed != min(got, 3) {
				t.Fatalf("slot %d counts %d keys and lists %d, and has %d", slot, got, listed, want[slot])
			}
		}
	})
}

func TestHiddenKeysAreNotListedExpiredOrEvicted(t *testing.T) {
	ks, hidden := newKeyspace(t), slotRange(100, Slots-100)
	fill(ks, 0, 5000, 8, NoDeadline)
	all := contents(ks)
	shown := within(all, hidden, false)
	ks.Access().Exclusively(func(tx *Tx) {
		tx.Hide(hidden)
		for range 200 {
			if name, _ := tx.RandomKey(); shown[string(name)] == "" {
				t.Fatalf("RandomKey gave %q", name)
			}
		}
		if tx.Len() != int64(len(shown)) {
			t.Errorf("Len is %d, want %d", tx.Len(), len(shown))
		}
	})
	if got := contents(ks); !maps.Equal(got, shown) {
		t.Errorf("Scan gave %d keys, want %d", len(got), len(shown))
	}
	stored := func() (n int64) {
		ks.Access().Exclusively(func(tx *Tx) { n = tx.CountInSlots(hidden) })
		return n
	}
	ks.Access().With(0, nil, func(tx *Tx) {
		settings := *tx.Settings
		settings.MaxMemory, settings.MaxMemoryPolicy = 1, config.AllKeysLRU
		for tx.Settings = &settings; tx.MakeRoom(); {
		}
	})
	fill(ks, 0, 5000, 8, 1)
	expiry := expirer{ks: ks}
	if expiry.cycle(time.Hour); stored() != int64(len(all)-len(shown)) {
		t.Errorf("%d hidden keys are left of %d", stored(), len(all)-len(shown))
	}
	ks.Access().Exclusively(func(tx *Tx) { tx.Hide(new(SlotSet)) })
	if expiry.cycle(time.Hour); stored() != 0 {
		t.Errorf("%d keys did not expire once they were shown", stored())
	}
}

func TestEvictionPassesHiddenKeysBy(t *testing.T) {
	ks, hidden := newKeyspace(t), slotRange(0, Slots/2)
	fill(ks, 0, 5000, 8, NoDeadline)
	want := within(contents(ks), hidden, true)
	ks.Access().Exclusively(func(tx *Tx) {
		tx.Hide(hidden)
		settings := *tx.Settings
		settings.MaxMemory, settings.MaxMemoryPolicy = 1, config.AllKeysRandom
		for tx.Settings = &settings; tx.MakeRoom(); {
		}
		if tx.Len() > 100 || tx.CountInSlots(hidden) != int64(len(want)) {
			t.Errorf("%d shown keys are left, and %d hidden ones of %d", tx.Len(), tx.CountInSlots(hidden), len(want))
		}
	})
}

func commandsOf(t *testing.T, stream []byte, visit func(args [][]byte, end int)) {
	parser := resp.Parser{MaxBulk: 1 << 30}
	for at := 0; at < len(stream); {
		args, size, err := parser.Next(stream[at:], nil)
		if at += size; size == 0 {
			t.Fatalf("the journal is malformed at %d: %v", at, err)
		}
		visit(args, at)
	}
}

func TestPurgeDeletesSomeSlotsAndSaysSoInTheJournal(t *testing.T) {
	ks, slots := newKeyspace(t), slotRange(1000, 9000)
	fill(ks, 0, 30_000, 8, 1<<50)
	copied := contents(ks)
	want := within(copied, slots, false)
	reader, _ := ks.journal.NewReader(0)
	deleted, err := ks.Purge(slots, func(*Tx) (time.Duration, error) { return 0, nil })
	if got := contents(ks); err != nil || !maps.Equal(got, want) || deleted != int64(len(copied)-len(want)) {
		t.Fatalf("%d keys were deleted and %d are left, want %d: %v", deleted, len(got), len(want), err)
	}
	pieces, _ := reader.Peek(nil, ks.journal.End())
	commandsOf(t, bytes.Join(pieces, nil), func(args [][]byte, _ int) {
		for _, name := range args[1:] {
			if delete(copied, string(name)); Slot(name) != Slot(args[1]) {
				t.Fatalf("one command has the slots of %s and %s", args[1], name)
			}
		}
	})
	if !maps.Equal(copied, want) {
		t.Errorf("the journal leaves %d keys, want %d", len(copied), len(want))
	}
}

func encodeLines(dst []byte, keys []Named) []byte {
	for _, k := range keys {
		dst = encodeLine(dst, nil, k.Name, k.Entry)
	}
	return dst
}

func beginExport(t *testing.T, ks *Keyspace, slots *SlotSet) (x *Export) {
	ks.Access().Exclusively(func(tx *Tx) {
		var err error
		if x, err = tx.Export(slots, encodeLines, encodeLongLine); err != nil {
			t.Fatal(err)
		}
	})
	return x
}

// One hash tag makes the partition in hand large, and the writers grow and shrink its table meanwhile.
func TestAnExportIsExactAtItsPointUnderWritersAndASnapshot(t *testing.T) {
	const keys = 8000
	ks, slots := newKeyspace(t), slotRange(0, Slots-1)
	name := func(n int) []Key { return []Key{NewKey(fmt.Appendf(nil, "{a}%d", n))} }
	ks.Access().Exclusively(func(tx *Tx) {
		for n := range keys {
			tx.PutString(&name(n)[0], fmt.Appendf(nil, "%0*d", 1+n%2*2000, 0), NoDeadline)
		}
	})
	reader, _ := ks.journal.NewReader(0)
	snapshot, x := beginSnapshot(t, ks), beginExport(t, ks, slots)
	random := rand.New(rand.NewPCG(7, 7))
	write := func(deletes int) {
		k := name(random.IntN(2 * keys))
		ks.Access().With(0, k, func(tx *Tx) {
			if random.IntN(100) < deletes {
				tx.Delete(&k[0])
				tx.Emit("DEL").Bytes(k[0].Name)
				return
			}
			e := tx.Write(&k[0])
			n, _ := strconv.Atoi(string(e.Bytes()))
			tx.ReplaceString(&k[0], e, []byte(strconv.Itoa(n+1)))
			tx.Emit("INCR").Bytes(k[0].Name)
		})
	}
	var out strings.Builder
	runs := 0
	var point, count int64
	err := x.Copy(name(0)[0].Partition(), func(at, keys int64) { point, count = at, keys }, func(records []byte) error {
		out.Write(records)
		for range 6000 * max(0, min(1, 12-runs)) {
			write(min(runs*35, 97))
		}
		runs++
		return nil
	})
	x.Close()
	copied := map[string]string{}
	for record := range strings.FieldsSeq(out.String()) {
		name, value, _ := strings.Cut(record, "=")
		copied[name] += value
	}
	if err != nil || count != keys || len(copied) != keys || point != 0 || len(walkAll(t, snapshot)) != keys {
		t.Fatalf("%d keys were counted and %d copied at %d, want %d: %v", count, len(copied), point, keys, err)
	}
	pieces, _ := reader.Peek(nil, ks.journal.End())
	commandsOf(t, bytes.Join(pieces, nil), func(args [][]byte, _ int) {
		if n, _ := strconv.Atoi(copied[string(args[1])]); string(args[0]) == "INCR" {
			copied[string(args[1])] = strconv.Itoa(n + 1)
		} else {
			delete(copied, string(args[1]))
		}
	})
	if !maps.Equal(copied, contents(ks)) {
		t.Error("the copy and the journal after its point do not give the keyspace")
	}
}

func TestAnExportEndsWhenItsDatabaseIsFlushed(t *testing.T) {
	ks := newKeyspace(t)
	x := beginExport(t, ks, slotRange(0, 0))
	defer x.Close()
	ks.Access().Exclusively(func(tx *Tx) { tx.Flush(0).Free() })
	if err := x.Copy(0, func(_, _ int64) {}, nil); !errors.Is(err, ErrFlushed) {
		t.Errorf("got %v", err)
	}
}

func TestALargeValueIsCopiedWithNoLockHeldAndNoWaitForTheSink(t *testing.T) {
	ks := newKeyspace(t)
	large, neighbour := []Key{NewKey([]byte("{a}large"))}, []Key{NewKey([]byte("{a}small"))}
	value := bytes.Repeat([]byte("v"), 4*largeBytes)
	ks.Access().With(0, large, func(tx *Tx) { tx.PutString(&large[0], value, NoDeadline) })
	encoding, proceed := make(chan struct{}), make(chan struct{})
	var s *Snapshot
	ks.Access().Exclusively(func(tx *Tx) {
		s, _ = tx.Snapshot(encodeLine, func(tx *Tx, name []byte, e Entry) func(func([]byte)) {
			encode := encodeLongLine(tx, name, e)
			return func(write func([]byte)) {
				close(encoding)
				<-proceed
				encode(write)
			}
		}, t.TempDir())
	})
	var changed atomic.Bool
	var writer sync.WaitGroup
	writer.Go(func() {
		access := ks.Access()
		access.Enter()
		tx := access.Lock(0, large, true)
		clear(tx.EditString(&large[0], tx.Write(&large[0]), len(value)))
		changed.Store(true)
		access.Unlock()
		access.Leave()
	})
	<-encoding
	ks.Access().Exclusively(func(tx *Tx) { tx.PutString(&neighbour[0], value[:1], tx.Read(&large[0]).Deadline()) })
	if changed.Load() {
		t.Error("the value changed while it was being copied")
	}
	close(proceed)
	writer.Wait()
	var saved []byte
	err := s.Walk(func(_ int, records []byte) error {
		saved = append(saved, records...)
		return nil
	})
	if s.Close(); err != nil || string(saved) != "{a}large="+string(value)+" " {
		t.Errorf("saved %d bytes of %d: %v", len(saved), len(value), err)
	}
}

func TestSlotsOfEveryLength(t *testing.T) {
	var name []byte
	var crc uint16
	for i := range 100 {
		if got := Slot(name); got != crc%Slots {
			t.Errorf("Slot(%q) = %d, want %d", name, got, crc%Slots)
		}
		name = append(name, byte(128+i*37)|0x80)
		crc ^= uint16(name[i]) << 8
		for range 8 {
			crc = crc<<1 ^ crc>>15*0x1021
		}
	}
}
