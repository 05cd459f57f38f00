package stringcmd

import (
	"math"
	"math/bits"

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
	if err := c.Afford(8 * (min(len(a), 256) + len(a) + 2) * (len(b)/64 + 1)); err != nil {
		return err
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

// commonSubsequence returns the matches from the last to the first. It has a bit for each cell of the
// usual table, clear where the length grows from the left, and makes a row by adding (Crochemore and others, 2001).
func commonSubsequence(a, b []byte) (matches []match, length int) {
	var kind [256]int // from 1, for each byte that a has
	kinds := 0
	for _, char := range a {
		if kind[char] == 0 {
			kinds++
			kind[char] = kinds
		}
	}
	width := len(b)/64 + 1
	size := (kinds + 1 + len(a) + 1) * width
	memory := arena.AllocZeroed(8 * size)
	defer arena.Free(memory)
	places := arena.Slice[uint64](memory, size)
	flat := places[(kinds+1)*width:]
	for j, char := range b {
		places[kind[char]*width+j/64] |= 1 << (j % 64)
	}
	for j := range width {
		flat[j] = math.MaxUint64
	}
	for i, char := range a {
		var sum, carry uint64
		above, row, equal := flat[i*width:][:width], flat[(i+1)*width:][:width], places[kind[char]*width:][:width]
		for j := range row {
			sum, carry = bits.Add64(above[j], above[j]&equal[j], carry)
			row[j] = sum | above[j]&^equal[j]
		}
	}
	for i, j := len(a), len(b); i > 0 && j > 0; {
		switch last := len(matches) - 1; {
		case a[i-1] != b[j-1] && flat[i*width+(j-1)/64]>>((j-1)%64)&1 == 0:
			i--
		case a[i-1] != b[j-1]:
			j--
		case last >= 0 && matches[last].a == i && matches[last].b == j:
			i, j, length = i-1, j-1, length+1
			matches[last] = match{i, j, matches[last].length + 1}
		default:
			i, j, length = i-1, j-1, length+1
			matches = append(matches, match{i, j, 1})
		}
	}
	return matches, length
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
