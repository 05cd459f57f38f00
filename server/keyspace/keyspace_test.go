package keyspace

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"redkite.dev/redkite/server/arena"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/journal"
	"redkite.dev/redkite/server/resp"
)

// newKeyspace fails the test if closing the keyspace does not free all that it allocated.
func newKeyspace(t *testing.T) *Keyspace {
	before := arena.Measure().Used
	ks := New(config.NewStore(config.Default()), journal.New())
	t.Cleanup(func() {
		if ks.Close(); arena.Measure().Used != before {
			t.Errorf("%d bytes leaked", arena.Measure().Used-before)
		}
	})
	return ks
}

func keyOf(n int) []Key { return []Key{NewKey([]byte("key:" + strconv.Itoa(n)))} }

func fill(ks *Keyspace, from, to, size int, deadline int64) {
	ks.Access().Exclusively(func(tx *Tx) {
		for n := from; n < to; n++ {
			tx.PutString(&keyOf(n)[0], fmt.Appendf(nil, "%0*d", size, n), deadline)
		}
	})
}

func contents(ks *Keyspace) map[string]string {
	all := map[string]string{}
	ks.Access().Exclusively(func(tx *Tx) {
		tx.Scan(0, math.MaxInt64, func(name []byte, e Entry) { all[string(name)] = string(e.Bytes()) })
	})
	return all
}

func TestSlotsAreRedisClusters(t *testing.T) {
	for name, want := range map[string]uint16{"123456789": 0x31c3, "foo": 12182, "a{foo}{b}": 12182, "": 0, "{}foo": 9500} {
		if got := Slot([]byte(name)); got != want {
			t.Errorf("Slot(%q) = %d, want %d", name, got, want)
		}
	}
}

func TestStringsKeepTheirBytesThroughEveryChangeOfShape(t *testing.T) {
	ks, random := newKeyspace(t), rand.New(rand.NewPCG(1, 2))
	k := &[]Key{NewKey(bytes.Repeat([]byte("k"), 254+random.IntN(2)))}[0]
	var value []byte
	deadline := int64(NoDeadline)
	ks.Access().Exclusively(func(tx *Tx) {
		tx.PutString(k, nil, NoDeadline)
		for step := range 5000 {
			length := random.IntN(1 << random.IntN(17))
			switch fresh := bytes.Repeat([]byte{byte(step)}, length); random.IntN(4) {
			case 0:
				deadline = int64(random.IntN(2)) * (math.MaxInt64 - int64(step))
				tx.SetDeadline(k, deadline)
			case 1:
				value = fresh
				tx.PutString(k, value, KeepDeadline)
			case 2:
				value = fresh
				tx.ReplaceString(k, tx.Write(k), value)
			default:
				value = append(value, make([]byte, length)...)[:length]
				tx.EditString(k, tx.Write(k), length)
			}
			if e := tx.Read(k); !bytes.Equal(e.Bytes(), value) || e.Deadline() != deadline || tx.Census()[0].Volatile != min(deadline, 1) {
				t.Fatalf("step %d: %d bytes and deadline %d, want %d and %d", step, len(e.Bytes()), e.Deadline(), len(value), deadline)
			}
		}
	})
}

// count adds one to some keys in each command, in batches, and emits their new values.
func count(ks *Keyspace, seed uint64, keys, batches int) {
	random, access := rand.New(rand.NewPCG(seed, 0)), ks.Access()
	for range batches {
		access.Enter()
		for range 8 {
			locked := append(keyOf(random.IntN(keys)), keyOf(random.IntN(keys))...)
			tx := access.Lock(0, locked, true)
			for i := range locked {
				e := tx.Write(&locked[i])
				n, _ := strconv.Atoi(string(e.Bytes()))
				tx.ReplaceString(&locked[i], e, []byte(strconv.Itoa(n+1)))
				tx.Emit("SET").Bytes(locked[i].Name).Int(int64(n + 1))
			}
			access.Unlock()
		}
		access.Leave()
	}
}

// replay applies what count emitted, and fails unless each value follows the one before.
func replay(t *testing.T, state map[string]string, r *journal.Reader, limit int64) {
	pieces, end := r.Peek(nil, limit)
	stream, parser := bytes.Join(pieces, nil), resp.Parser{MaxBulk: 100}
	for len(stream) > 0 {
		args, size, err := parser.Next(stream, nil)
		if size == 0 {
			t.Fatalf("the journal is malformed at %.40q: %v", stream, err)
		}
		if stream = stream[size:]; string(args[0]) == "SET" {
			if n, _ := strconv.Atoi(state[string(args[1])]); strconv.Itoa(n+1) != string(args[2]) {
				t.Fatalf("%s goes from %d to %s", args[1], n, args[2])
			}
			state[string(args[1])] = string(args[2])
		}
	}
	r.Advance(end)
}

func encodeLine(dst []byte, _ *Tx, name []byte, e Entry) []byte {
	return fmt.Appendf(dst, "%s=%s ", name, e.Bytes())
}

func encodeLongLine(_ *Tx, name []byte, e Entry) func(func([]byte)) {
	head, value := string(name)+"=", e.Bytes()
	return func(write func([]byte)) {
		write([]byte(head))
		write(value)
		write([]byte(" "))
	}
}

func beginSnapshot(t *testing.T, ks *Keyspace) (s *Snapshot) {
	ks.Access().Exclusively(func(tx *Tx) {
		var err error
		if s, err = tx.Snapshot(encodeLine, encodeLongLine, t.TempDir()); err != nil {
			t.Fatal(err)
		}
	})
	return s
}

func walkAll(t *testing.T, s *Snapshot) map[string]string {
	defer s.Close()
	saved := map[string]string{}
	err := s.Walk(func(_ int, records []byte) error {
		for record := range strings.FieldsSeq(string(records)) {
			name, value, _ := strings.Cut(record, "=")
			if _, twice := saved[name]; twice {
				t.Errorf("%s was saved twice", name)
			}
			saved[name] = value
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return saved
}

func TestJournalKeepsEachKeysOrderAndASnapshotIsAPointInIt(t *testing.T) {
	for _, keys := range []int{20, 20_000} {
		ks := newKeyspace(t)
		reader, _ := ks.Journal().NewReader(0)
		count(ks, 0, keys, 500)
		var writers sync.WaitGroup
		for seed := range uint64(4) {
			writers.Go(func() { count(ks, 1+seed, keys, 500) })
		}
		snapshot := beginSnapshot(t, ks)
		saved := walkAll(t, snapshot)
		writers.Wait()
		state := map[string]string{}
		if replay(t, state, reader, snapshot.Offset); !maps.Equal(state, saved) {
			t.Error("the snapshot is not the data at its offset")
		}
		if replay(t, state, reader, math.MaxInt64); !maps.Equal(state, contents(ks)) {
			t.Error("the journal does not lead to the data")
		}
		ks.Close()
	}
}

func TestSnapshotOutlivesAnAbandonedOneAFlushAndAFullSpool(t *testing.T) {
	ks := newKeyspace(t)
	fill(ks, 0, 8000, 1000, NoDeadline)
	want := contents(ks)
	abandoned, failure := beginSnapshot(t, ks), errors.New("the sink failed")
	if err := abandoned.Walk(func(int, []byte) error { return failure }); !errors.Is(err, failure) {
		t.Fatalf("Walk returned %v", err)
	}
	abandoned.Close()

	snapshot := beginSnapshot(t, ks)
	fill(ks, 2000, 9000, 5, NoDeadline)
	if snapshot.copies.inMemory > maxSpoolMemory || snapshot.copies.fileSize == 0 {
		t.Errorf("%d bytes of copies are in memory, and %d on disk", snapshot.copies.inMemory, snapshot.copies.fileSize)
	}
	ks.Access().Exclusively(func(tx *Tx) { tx.Flush(AllDatabases).Free() })
	if !maps.Equal(walkAll(t, snapshot), want) {
		t.Error("the snapshot is not the data as it was")
	}
}

func TestOnlyRepliesAboutAWrittenSlotWait(t *testing.T) {
	ks := newKeyspace(t)
	ks.Journal().SetBacklog(1)
	written, quiet := keyOf(1), keyOf(2)
	writer := ks.Access()
	writer.Enter()
	tx := writer.Lock(0, written, true)
	tx.PutString(&written[0], nil, NoDeadline)
	tx.Emit("SET").Bytes(written[0].Name, nil)
	writer.Unlock()

	// The writer's batch is still open, so its effect has no offset yet.
	read := func(keys []Key) int64 { return ks.Access().With(0, keys, func(tx *Tx) { tx.Read(&keys[0]) }) }
	if need := read(quiet); need != 0 {
		t.Errorf("a read of a quiet key waits for offset %d", need)
	}
	need := read(written)
	if writer.Leave(); need == 0 || need != ks.Journal().End() || writer.Need() != need {
		t.Errorf("a read of the written key waits for offset %d of %d", need, ks.Journal().End())
	}
	ks.Access().Exclusively(func(tx *Tx) {
		tx.Flush(0).Free()
		tx.Emit("FLUSHDB")
	})
	if need := read(quiet); need != ks.Journal().End() {
		t.Errorf("a read after a flush waits for offset %d of %d", need, ks.Journal().End())
	}
}

func TestActiveExpiryRemovesWhatIsDueAndNothingElse(t *testing.T) {
	ks := newKeyspace(t)
	fill(ks, 0, 5000, 1, NoDeadline)
	fill(ks, 5000, 10_000, 1, math.MaxInt64)
	fill(ks, 10_000, 15_000, 1, 1)
	x := expirer{ks: ks}
	ks.Access().Exclusively(func(tx *Tx) { tx.SetPassive(WhileReplica, true) })
	x.cycle(time.Hour)
	ks.Access().Exclusively(func(tx *Tx) {
		if tx.Len() != 15_000 || tx.Peek(&keyOf(10_000)[0]) != 0 {
			t.Errorf("a replica has %d keys, or shows an expired one", tx.Len())
		}
		tx.SetPassive(WhileReplica, false)
	})
	x.cycle(time.Hour)
	ks.Access().Exclusively(func(tx *Tx) {
		if c := tx.Census()[0]; c.Keys != 10_000 || c.Volatile != 5000 || tx.Stats().Expired != 5000 {
			t.Errorf("%+v, %+v", c, tx.Stats())
		}
	})
}

func TestEvictionFollowsThePolicy(t *testing.T) {
	const keys = 9000 // a third each: lasting, volatile and cold, volatile and hot
	for policy := config.VolatileLRU; policy <= config.NoEviction; policy++ {
		ks := newKeyspace(t)
		set := func(name, value string) {
			if err := ks.config.Set(name, value); err != nil {
				t.Fatal(err)
			}
		}
		set("maxmemory-policy", policy.String())
		fill(ks, 0, keys/3, 200, NoDeadline)
		fill(ks, keys/3, 2*keys/3, 200, math.MaxInt64-1)
		fill(ks, 2*keys/3, keys, 200, math.MaxInt64)
		ks.Access().Exclusively(func(tx *Tx) {
			for n := range 2 * keys / 3 {
				tx.SetIdle(tx.Peek(&keyOf(n)[0]), 1000)
				tx.SetFrequency(tx.Peek(&keyOf(n)[0]), 0)
			}
		})
		limit := ks.Memory() - keys/6*220
		set("maxmemory", strconv.FormatInt(limit, 10))
		for possible := true; possible && ks.Memory() > limit; {
			ks.Access().With(0, nil, func(tx *Tx) { possible = tx.MakeRoom() })
		}
		var gone [3]int
		left := contents(ks)
		for n := range keys {
			if _, kept := left["key:"+strconv.Itoa(n)]; !kept {
				gone[n*3/keys]++
			}
		}
		random := policy == config.AllKeysRandom || policy == config.VolatileRandom
		if evicts := policy != config.NoEviction; evicts != (ks.Memory() <= limit) || len(left) < keys*3/4 ||
			evicts && (policy.Volatile() != (gone[0] == 0) || random != (gone[2] > gone[1]/10)) {
			t.Errorf("%v evicted %v lasting, cold and hot keys", policy, gone)
		}
		ks.Close()
	}
}

func TestCompactionKeepsTheDataAndFreesTheGaps(t *testing.T) {
	ks := newKeyspace(t)
	fill(ks, 0, 30_000, 400, NoDeadline)
	ks.Access().Exclusively(func(tx *Tx) {
		for n := range 30_000 {
			if n%8 != 0 {
				tx.Delete(&keyOf(n)[0])
			}
		}
	})
	want, before := contents(ks), arena.Measure()
	ks.Compact(context.Background())
	if after := arena.Measure(); after.Active > before.Active/3 || !maps.Equal(contents(ks), want) {
		t.Errorf("memory went from %+v to %+v, or the data changed", before, after)
	}
}
