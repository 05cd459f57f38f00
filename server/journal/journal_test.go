package journal

import (
	"bytes"
	"errors"
	"math"
	"math/rand/v2"
	"testing"
	"testing/synctest"
)

func TestReadersSeeEveryByteAndMemoryFollowsTheSlowest(t *testing.T) {
	j := New()
	fast, _ := j.NewReader(0)
	slow, _ := j.NewReader(0)
	random := rand.New(rand.NewPCG(1, 2))
	var want, got []byte
	for i := range 100 {
		data := bytes.Repeat([]byte{byte(i)}, random.IntN(chunkSize*2))
		j.Append(NoDB, NoDB, data)
		want = append(want, data...)
		pieces, end := fast.Peek(nil, j.End()-int64(random.IntN(100)))
		got = append(got, bytes.Join(pieces, nil)...)
		fast.Advance(end)
	}
	if all, _ := slow.Peek(nil, math.MaxInt64); !bytes.Equal(bytes.Join(all, nil), want) || !bytes.Equal(got, want[:fast.Offset()]) {
		t.Fatal("a reader saw other bytes than were appended")
	}
	slow.Close()
	if _, err := j.NewReader(0); !errors.Is(err, ErrNotKept) || j.End()-j.Start() > 2*chunkSize {
		t.Errorf("%d bytes are kept; reading from the start: %v", j.End()-j.Start(), err)
	}
	if fast.Close(); j.Active() {
		t.Error("active with no reader")
	}
}

func TestAppendSelectsOnlyWhenTheDatabaseChanges(t *testing.T) {
	j := New()
	r, _ := j.NewReader(0)
	j.Append(1, 2, []byte("a"))
	j.Append(2, 2, []byte("b"))
	j.Reselect()
	j.Append(2, 2, []byte("c"))
	want := append(AppendSelect(append(AppendSelect(nil, 1), "ab"...), 2), 'c')
	if got, _ := r.Peek(nil, math.MaxInt64); !bytes.Equal(got[0], want) {
		t.Errorf("got %q", got)
	}
}

func TestAwaitWaitsForEveryGate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		j := New()
		disk, replica := j.NewGate(0), j.NewGate(0)
		end := j.Append(NoDB, NoDB, []byte("write"))
		results, cancel := make(chan bool, 2), make(chan struct{})
		go func() { results <- j.Await(new(Waiter), end, nil) }()
		go func() { results <- j.Await(new(Waiter), end, cancel) }()
		disk.Pass(end)
		replica.Pass(end - 1)
		if synctest.Wait(); len(results) > 0 {
			t.Fatal("acknowledged before every gate passed")
		}
		if close(cancel); <-results {
			t.Error("a cancelled wait reported a commit")
		}
		if replica.Pass(end); !<-results {
			t.Error("a commit was not reported")
		}
	})
}
