package replication

import (
	"strings"
	"testing"
)

var anID = strings.Repeat("a", idSize)

func TestAnswersToPSYNC(t *testing.T) {
	for answer, want := range map[string]int64{"CONTINUE": -1, "CONTINUE " + anID: -1, "FULLRESYNC " + anID + " 12": 12} {
		if id, offset, err := parseSync(answer); err != nil || offset != want || (id == anID) != (answer != "CONTINUE") {
			t.Errorf("%s: got %q, %d, %v", answer, id, offset, err)
		}
	}
	for _, answer := range []string{"", "OK", "CONTINUE short", "FULLRESYNC " + anID, "FULLRESYNC " + anID + " -1"} {
		if _, _, err := parseSync(answer); err == nil {
			t.Errorf("%q was accepted", answer)
		}
	}
}

func FuzzClaim(f *testing.F) {
	f.Add(uint64(1), uint64(1<<32+2), uint64(1<<63), "1:2:3 ")
	f.Fuzz(func(t *testing.T, group, epoch, member uint64, text string) {
		want := Claim{group, epoch, member}
		if got, err := ParseClaim(want.String()); got != want || err != nil {
			t.Errorf("%v came back as %v, %v", want, got, err)
		}
		if c, err := ParseClaim(text); err == nil && c.String() != text {
			t.Errorf("%q was taken for %v", text, c)
		}
	})
}

func FuzzPrimaryLines(f *testing.F) {
	for _, line := range []string{"FULLRESYNC " + anID + " 12", "CONTINUE " + anID, markedPrefix + anID, "$12", "$-1"} {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		if id, offset, err := parseSync(line); err == nil && offset >= 0 && len(id) != idSize {
			t.Errorf("a full copy of the stream %q", id)
		}
		if size, mark, err := parseFrame(line); err == nil && (size < 0) != (len(mark) == idSize) {
			t.Errorf("a snapshot of %d bytes with the mark %q", size, mark)
		}
	})
}
