package migration

import (
	"bufio"
	"bytes"
	"net"
	"testing"
	"time"
)

// recorder takes what a link sends.
type recorder struct {
	net.Conn
	sent bytes.Buffer
}

func (r *recorder) Write(p []byte) (int, error)    { return r.sent.Write(p) }
func (*recorder) SetWriteDeadline(time.Time) error { return nil }

func FuzzAFrameThatIsReadIsWrittenTheSame(f *testing.F) {
	f.Add([]byte("D\x00\x00\x00\x00\x00\x00\x00\x01\x00\x00\x00\x00\x00\x00\x00\x02\x00\x00\x00\x03abc"))
	f.Add([]byte("F\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\xff\xff\xff\xffshort"))
	f.Fuzz(func(t *testing.T, data []byte) {
		out := new(recorder)
		l := newLink(out, time.Second)
		l.in = bufio.NewReader(bytes.NewReader(data))
		got, text, err := l.receive(nil)
		if cap(text) > 4*(len(data)+pieceSize) {
			t.Fatalf("%d bytes made a buffer of %d", len(data), cap(text))
		}
		if err != nil {
			return
		}
		if err := l.send(got.kind, got.a, got.b, text); err != nil || !bytes.HasPrefix(data, out.sent.Bytes()) {
			t.Fatalf("read %q and wrote %q: %v", data, out.sent.Bytes(), err)
		}
	})
}

// An attempt clears the slots, so one that was delayed would destroy what a later one has vouched for.
func TestOnlyALaterAttemptTakesOver(t *testing.T) {
	var open task
	hungUp := false
	if !open.supersede(2, func() { hungUp = true }) || open.supersede(1, nil) || open.supersede(2, nil) || hungUp {
		t.Error("an earlier attempt took over")
	}
	if !open.supersede(3, nil) || !hungUp {
		t.Error("a later attempt did not end the one before")
	}
}
