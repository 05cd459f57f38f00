package rdb

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/journal"
	"redkite.dev/redkite/server/keyspace"
)

func emptyKeyspace(t testing.TB) *keyspace.Keyspace {
	ks := keyspace.New(config.NewStore(config.Default()), journal.New())
	t.Cleanup(ks.Close)
	return ks
}

func loadFrom(t testing.TB, r io.Reader, size int) (*keyspace.Keyspace, *Loaded, error) {
	ks := emptyKeyspace(t)
	loaded, err := Loader{Into: ks, Settings: config.Default(), Size: int64(size)}.Load(context.Background(), r)
	return ks, loaded, err
}

func fileOf(header, records string) []byte {
	file := []byte(header + records + "\xff")
	if header < "REDIS0005" {
		return file
	}
	return binary.LittleEndian.AppendUint64(file, checksum(0, file))
}

const moduleID = "\x81\x45\xe2\x52\x38\xdf\x91\x2c\x03" // ReJSON-RL, version 3

var handMadeFiles = []struct {
	header, records string
	keys            int64
	failure         string
}{
	{"REDIS0001", "\xfe\x00\x00\x01a\x01b\x01\x01l\x01\x01x\x03\x01z\x01\x01m\x031.5", 3, ""},
	{"REDIS0002", "\xfd\x01\x00\x00\x00\x00\x01a\x01b\xfd\xff\xff\xff\xf0\x00\x01c\x01d\x09\x01h\x07\x01\x01f\x01\x00v\xff", 2, ""},
	{"REDIS0009", "\xf7" + moduleID + "\x02\x02\x05\x01x\x00\xf8\x05\x00\x01a\x01b\x02\x01e\x00", 1, ""},
	{"REDIS0012", "\xf4\x01\x01\x00\xf9\x09\x00\xc0\x07\xc1\x00\x01", 1, ""},
	{"VALKEY080", "\x16\x01h\x01\x01f\x01v\xff\xff\xff\xff\xff\xff\xff\xff", 1, ""},
	{"REDIS0012", "\x16\x01h\x01\x00\x01f\x01v", 1, ""},
	{"REDIS0009", "\x07\x03doc" + moduleID + "\x05\x02{}\x00", 0, `key "doc": Redkite does not support the module type ReJSON-RL`},
	{"REDIS0014", "\x1c\x03arr\x01\x01\x00\x00\x03\x01x", 0, `offset 9, key "arr": Redkite does not support the type array`},
	{"REDIS0011", "\x00\x01a\x01b\x00\x01a\x01c", 0, `offset 14, key "a": the key appears twice`},
	{"REDIS0011", "\xfe\x10\x00\x01a\x01b", 0, "database 16"},
	{"REDIS0015", "", 0, "does not support the format REDIS0015"},
	{"REDIS0080", "", 0, "does not support the format REDIS0080"},
	{"REDIS0011", "\xfb\x80\x7f\xff\xff\xff\x00\x00\x01a\x80\x7f\xff\xff\xff", 0, "unexpected end"},
	{"REDIS0011", "\x02\x01a\x80\x7f\xff\xff\xff", 0, "unexpected end"},
	{"REDIS0011", "\x00\x01a\xc3\x01\x80\x7f\xff\xff\xff\x00", 0, "LZF"},
}

func TestFilesOfEveryAge(t *testing.T) {
	for _, c := range handMadeFiles {
		file := fileOf(c.header, c.records)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, loaded, err := loadFrom(t, iotest.OneByteReader(bytes.NewReader(file)), len(file))
		if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > 16<<20 {
			t.Errorf("%q took %d bytes", file, after.TotalAlloc-before.TotalAlloc)
		}
		if c.failure != "" {
			if err == nil || !strings.Contains(err.Error(), c.failure) {
				t.Errorf("%q: got %v, want %s", file, err, c.failure)
			}
			continue
		}
		if err != nil || loaded.Keys != c.keys || loaded.Size != int64(len(file)) {
			t.Errorf("%q: got %+v, %v", file, loaded, err)
		}
		for cut := range file {
			if _, _, err := loadFrom(t, bytes.NewReader(file[:cut]), cut); !errors.Is(err, ErrTruncated) {
				t.Errorf("%q: got %v", file[:cut], err)
			}
		}
	}
}

// A replica's socket stays open after the snapshot, and goes on with commands.
func TestSaveAndLoadOverAStream(t *testing.T) {
	r, ks, want := rand.New(rand.NewPCG(3, 3)), emptyKeyspace(t), map[string][]byte{}
	extras := Extras{Aux: map[string]string{"repl-id": "abc"}, Functions: [][]byte{[]byte("#!lua name=x")}}
	var snapshot *Snapshot
	err := WhenIdle(t.Context(), ks, func(tx *keyspace.Tx) (err error) {
		for i := range 3000 {
			name := fmt.Sprint(i)
			want[name] = randomText(r, max(r.IntN(1000), 3<<20-i<<22))
			tx.Select(i % 3)
			tx.PutString(tx.Key([]byte(name)), want[name], int64(i%2)<<50)
		}
		snapshot, err = Begin(tx, extras)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	in, out := io.Pipe()
	saved := make(chan error)
	go func() {
		err := snapshot.Save(t.Context(), out)
		snapshot.Close()
		saved <- err
	}()
	copied, loaded, err := loadFrom(t, in, 0)
	if err := errors.Join(err, in.Close(), <-saved); err != nil {
		t.Fatal(err)
	}
	if loaded.Keys != 3000 || loaded.Version != Portable || loaded.Aux["repl-id"] != "abc" || !slices.EqualFunc(loaded.Functions, extras.Functions, bytes.Equal) {
		t.Errorf("got %+v", loaded)
	}
	copied.Access().Exclusively(func(tx *keyspace.Tx) {
		for i := range 3000 {
			tx.Select(i % 3)
			if e := tx.Peek(tx.Key(fmt.Append(nil, i))); !bytes.Equal(e.Bytes(), want[fmt.Sprint(i)]) || e.Deadline() != int64(i%2)<<50 {
				t.Errorf("key %d differs", i)
			}
		}
	})
}

// Whatever loads can be saved, and that loads to as many keys.
func FuzzLoad(f *testing.F) {
	for _, c := range handMadeFiles {
		f.Add([]byte(c.header + c.records))
	}
	f.Fuzz(func(t *testing.T, start []byte) {
		file := append(start, opEOF, 0, 0, 0, 0, 0, 0, 0, 0)
		ks, loaded, err := loadFrom(t, bytes.NewReader(file), len(file))
		if err != nil {
			return
		}
		var snapshot *Snapshot
		ks.Access().Exclusively(func(tx *keyspace.Tx) { snapshot, err = Begin(tx, Extras{}) })
		if err != nil {
			t.Fatal(err)
		}
		defer snapshot.Close()
		var saved bytes.Buffer
		if err := snapshot.Save(t.Context(), &saved); err != nil {
			t.Fatal(err)
		}
		if _, again, err := loadFrom(t, &saved, 0); err != nil || again.Keys+again.Expired != loaded.Keys {
			t.Errorf("%d keys came back as %+v, %v", loaded.Keys, again, err)
		}
	})
}
