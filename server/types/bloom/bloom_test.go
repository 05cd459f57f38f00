package bloom

import (
	"errors"
	"strconv"
	"testing"

	"redkite.dev/redkite/server/arena"
	"redkite.dev/redkite/server/types"
)

var _ types.Ops = Ops{}

// The filter of BF.RESERVE bf 0.1 10 and BF.ADD bf item1, as Redis's manual shows it.
const (
	documentedHeader = "\x01\x00\x00\x00\x00\x00\x00\x00\x01\x00\x00\x00\x05\x00\x00\x00\x02\x00\x00\x00\b\x00\x00\x00\x00\x00\x00\x00" +
		"@\x00\x00\x00\x00\x00\x00\x00\x01\x00\x00\x00\x00\x00\x00\x00\x9a\x99\x99\x99\x99\x99\xa9?J\xf7\xd4\x9e\xde\xf0\x18@" +
		"\x05\x00\x00\x00\n\x00\x00\x00\x00\x00\x00\x00\x00"
	documentedBits = "\x01\b\x00\x80\x00\x04 \x00"
)

func newFilter(t *testing.T, o Options) Filter {
	before := arena.Measure().Used
	root, err := New(o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if (Ops{}).Free(root); arena.Measure().Used != before {
			t.Errorf("leaked %d bytes", arena.Measure().Used-before)
		}
	})
	return At(&root)
}

func item(i int) []byte { return strconv.AppendInt([]byte("item"), int64(i), 10) }

func TestSerialFormIsThatOfRedis(t *testing.T) {
	f := newFilter(t, Options{0.1, 10, 2})
	if _, err := f.Add(item(1)); err != nil || string(f.Header()) != documentedHeader || string(f.Chunk(0)) != documentedBits {
		t.Errorf("got %q and %q, %v", f.Header(), f.Chunk(0), err)
	}
}

func TestErrorRate(t *testing.T) {
	const added, probes = 30_000, 100_000
	for _, o := range []Options{{0.01, added, 0}, {0.001, added, 2}, {0.01, 1000, 2}, {0.02, 5000, 1}, {0.05, 500, 4}} {
		f := newFilter(t, o)
		for i := range added {
			if _, err := f.Add(item(i)); err != nil {
				t.Fatal(err)
			}
		}
		wrong := 0
		for i := range added + probes {
			if has := f.Has(item(i)); i < added && !has {
				t.Fatalf("%+v lost item %d", o, i)
			} else if i >= added && has {
				wrong++
			}
		}
		// A full filter is at its rate, and a tenth more is three standard deviations of this sample.
		if rate := float64(wrong) / probes; rate > o.ErrorRate*1.1 || rate < o.ErrorRate/10 {
			t.Errorf("%+v errs at a rate of %v", o, rate)
		}
	}
}

func TestLimits(t *testing.T) {
	for want, o := range map[error]Options{ErrFull: {0.01, 3, 0}, ErrTooLarge: {1e-300, 1, 1}} {
		f := newFilter(t, o)
		var err error
		for i := 0; err == nil; i++ {
			_, err = f.Add(item(i))
		}
		if !errors.Is(err, want) || f.Items() != f.Capacity() {
			t.Errorf("%+v stopped at %d of %d items: %v", o, f.Items(), f.Capacity(), err)
		}
	}
	if size := (Ops{}).Size(*newFilter(t, Options{0.01, 1 << 30, 2}).root, 0); size > 100 {
		t.Errorf("an empty filter takes %d bytes", size)
	}
}

func TestCopies(t *testing.T) {
	const count = 25_000
	f := newFilter(t, Options{1e-6, 10_000, 3})
	for i := range count {
		if _, err := f.Add(item(i)); err != nil {
			t.Fatal(err)
		}
	}
	loaded, err := FromHeader(f.Header())
	for offset := int64(0); err == nil && offset < f.Bytes(); offset += int64(len(f.Chunk(offset))) {
		err = At(&loaded).Write(offset, f.Chunk(offset))
	}
	if err != nil {
		t.Fatal(err)
	}
	clone := Ops{}.Clone(loaded)
	Ops{}.Free(loaded)
	arena.BeginCompaction()
	for cursor := (Ops{}).Compact(&clone, 0); cursor != 0; {
		cursor = Ops{}.Compact(&clone, cursor)
	}
	arena.EndCompaction()
	defer Ops{}.Free(clone)
	for i := range 2 * count {
		if At(&clone).Has(item(i)) != f.Has(item(i)) {
			t.Fatalf("the copy differs on item %d", i)
		}
	}
}

func FuzzHeader(f *testing.F) {
	f.Add([]byte(documentedHeader), int64(0), []byte(documentedBits))
	f.Add([]byte(documentedHeader), int64(-1<<63), []byte("x"))
	f.Fuzz(func(t *testing.T, header []byte, offset int64, data []byte) {
		root, err := FromHeader(header)
		if err != nil {
			return
		}
		defer func() { Ops{}.Free(root) }()
		filter := At(&root)
		if filter.Write(offset, data) == nil && len(data) > 0 && filter.Chunk(offset)[0] != data[0] {
			t.Error("the data was not written")
		}
		if _, err := filter.Add(data); err == nil && !filter.Has(data) {
			t.Error("the item was not added")
		}
	})
}
