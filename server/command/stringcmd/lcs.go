package stringcmd

import (
	"redkite.dev/redkite/server/arena"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/resp"
	"redkite.dev/redkite/server/types"
)

// A match is a run of the subsequence that is contiguous in both strings.
type match struct{ a, b, length int }

func lcs(c *command.Call) error {
	first, firstErr := c.Read(1, types.String)
	second, secondErr := c.Read(2, types.String)
	if firstErr != nil || secondErr != nil {
		return resp.Error("ERR The specified keys must contain string values")
	}
	var wantLength, wantMatches, withLengths bool
	var minLength int64
	for arg := 3; arg < len(c.Args); arg++ {
		var err error
		switch {
		case c.Is(arg, "LEN"):
			wantLength = true
		case c.Is(arg, "IDX"):
			wantMatches = true
		case c.Is(arg, "WITHMATCHLEN"):
			withLengths = true
		case c.IsOption(arg, "MINMATCHLEN", 1):
			arg++
			minLength, err = c.Int(arg)
		default:
			err = command.ErrSyntax
		}
		if err != nil {
			return err
		}
	}
	if wantLength && wantMatches {
		return resp.Error("ERR If you want both the length and indexes, please just use IDX.")
	}
	a, b := first.Bytes(), second.Bytes()
	if int64(len(a)+1) > c.Tx.Settings.ProtoMaxBulkLen/4/int64(len(b)+1) {
		return resp.Error("ERR Insufficient memory, transient memory for LCS exceeds proto-max-bulk-len")
	}
	matches, length := commonSubsequence(a, b)
	switch {
	case wantLength:
		c.Reply.Int(length)
	case wantMatches:
		replyMatches(c.Reply, matches, length, minLength, withLengths)
	default:
		text := make([]byte, 0, length)
		for i := len(matches) - 1; i >= 0; i-- {
			text = append(text, a[matches[i].a:][:matches[i].length]...)
		}
		c.Reply.Bulk(text)
	}
	return nil
}

// commonSubsequence returns the matches from the last to the first.
func commonSubsequence(a, b []byte) (matches []match, length int) {
	width := len(b) + 1
	memory := arena.AllocZeroed(4 * (len(a) + 1) * width)
	defer arena.Free(memory)
	longest := arena.Slice[uint32](memory, (len(a)+1)*width)
	for i := range a {
		above, row := longest[i*width:][:width], longest[(i+1)*width:][:width]
		for j := range b {
			if row[j+1] = max(above[j+1], row[j]); a[i] == b[j] {
				row[j+1] = above[j] + 1
			}
		}
	}
	for i, j := len(a), len(b); i > 0 && j > 0; {
		switch last := len(matches) - 1; {
		case a[i-1] != b[j-1] && longest[(i-1)*width+j] > longest[i*width+j-1]:
			i--
		case a[i-1] != b[j-1]:
			j--
		case last >= 0 && matches[last].a == i && matches[last].b == j:
			i, j = i-1, j-1
			matches[last] = match{i, j, matches[last].length + 1}
		default:
			i, j = i-1, j-1
			matches = append(matches, match{i, j, 1})
		}
	}
	return matches, int(longest[len(longest)-1])
}

func replyMatches(w *resp.Writer, matches []match, length int, minLength int64, withLengths bool) {
	w.Map(2)
	w.Text("matches")
	list, count := w.Defer(resp.Array), 0
	for _, m := range matches {
		if int64(m.length) < minLength {
			continue
		}
		if count++; withLengths {
			w.Array(3)
		} else {
			w.Array(2)
		}
		for _, start := range [...]int{m.a, m.b} {
			w.Array(2)
			w.Int(start)
			w.Int(start + m.length - 1)
		}
		if withLengths {
			w.Int(m.length)
		}
	}
	w.End(list, count)
	w.Text("len")
	w.Int(length)
}
