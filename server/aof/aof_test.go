package aof

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"redkite.dev/redkite/server/resp"
	"redkite.dev/redkite/server/vfs"
	"redkite.dev/redkite/server/vfs/crashfs"
)

// sealedFile returns a padded tail that holds some batches.
func sealedFile(t testing.TB, batches ...[]byte) []byte {
	d := Directory{crashfs.New(), crashfs.Root, "log"}
	tail, err := d.createTail(nil, Position{})
	for _, batch := range batches {
		if err == nil {
			err = tail.append(batchPrefix, slices.Collect(slices.Chunk(batch, 100_000)), seal{})
		}
		if err == nil && tail.reserve(d) == nil {
			err = tail.pad(0)
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	data, err := vfs.ReadFile(d.Files, d.path(tail.name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func scanned(source io.Reader) (applied []byte, end ending, err error) {
	s := scanner{source: source, apply: func(commands []byte) error {
		applied = append(applied, commands...)
		return nil
	}}
	err = s.scan(false)
	return applied, s.ending, err
}

func TestPaddingIsAlwaysWholeComments(t *testing.T) {
	for size := range paddingLine {
		first, second := resp.AppendCommand(nil, "PING"), resp.AppendCommand(nil, "ECHO", strings.Repeat("x", size))
		file := sealedFile(t, first, second)
		if bytes.Contains(file, []byte("\n\n")) || !bytes.HasSuffix(file, []byte("#\n")) {
			t.Fatalf("with %d bytes, Redis would refuse %.900q", size, file)
		}
	}
}

func TestLargeBatchesAndCommandsFromRedis(t *testing.T) {
	small, large := resp.AppendCommand(nil, "DEL", "k"), resp.AppendCommand(nil, "SET", "k", strings.Repeat("#RK ", 300_000))
	applied, end, err := scanned(iotest.HalfReader(bytes.NewReader(slices.Concat(sealedFile(t, small, large, small), large, small))))
	if err != nil || end.torn || end.sealed || !bytes.Equal(applied, slices.Concat(small, large, small, large, small)) {
		t.Errorf("applied %d bytes, and ended with %+v, %v", len(applied), end, err)
	}
}

// What is left after cutting a torn tail must load to the same commands.
func FuzzScan(f *testing.F) {
	set, multi, exec := resp.AppendCommand(nil, "SET", "k", "v"), resp.AppendCommand(nil, "MULTI"), resp.AppendCommand(nil, "EXEC")
	f.Add(sealedFile(f, set, set))
	f.Add(slices.Concat(sealedFile(f, set)[:256], multi, set, exec))
	f.Add(slices.Concat(set, []byte("#TS:1\r\n"), multi, set))
	f.Add([]byte("*2147483647\r\n$4000000000\r\n"))
	f.Fuzz(func(t *testing.T, file []byte) {
		applied, end, err := scanned(iotest.OneByteReader(bytes.NewReader(file)))
		if err != nil {
			return
		}
		again, cutEnd, err := scanned(bytes.NewReader(file[:end.good]))
		if err != nil || cutEnd.torn || !bytes.Equal(again, applied) {
			t.Errorf("applied %q, and after the cut %q: %+v, %v", applied, again, cutEnd, err)
		}
	})
}

func FuzzManifest(f *testing.F) {
	f.Add("file a.1.base.rdb seq 1 type b\nfile a.1.incr.aof seq 1 type h\nfile \"a b\" seq 2 type i startoffset 0\n")
	f.Fuzz(func(t *testing.T, text string) {
		if m, _, err := parseManifest([]byte(text)); err == nil {
			if again, _, err := parseManifest([]byte(m.String())); !slices.Equal(again, m) {
				t.Errorf("%v came back as %v, %v", m, again, err)
			}
		}
	})
}
