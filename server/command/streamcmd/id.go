package streamcmd

import (
	"bytes"
	"math"
	"strconv"

	"redkite.dev/redkite/server/arena"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/resp"
	"redkite.dev/redkite/server/types/stream"
)

const errBadID resp.Error = "ERR Invalid stream ID specified as stream command argument"

// fewIDs is room on the stack for the IDs of most requests.
type fewIDs [16]stream.ID

// parsePart reads half of an ID. Like Redis it allows blanks, a plus and zeros in front.
func parsePart(text []byte) (uint64, bool) {
	if len(text) > 0 && text[0] < '0' {
		text = bytes.TrimPrefix(bytes.TrimLeft(text, " \t\n\v\f\r"), []byte("+"))
	}
	if len(text) == 0 || text[0] > '9' {
		return 0, false
	}
	n, err := strconv.ParseUint(arena.String(text), 10, 64)
	return n, err == nil
}

// parseID reads "ms-seq", or "ms" with the given sequence number.
func parseID(text []byte, seq uint64) (stream.ID, error) {
	const longest = 127
	head, tail, hasSeq := bytes.Cut(text, []byte("-"))
	ms, ok := parsePart(head)
	if ok && hasSeq {
		seq, ok = parsePart(tail)
	}
	if !ok || len(text) > longest {
		return stream.ID{}, errBadID
	}
	return stream.ID{Ms: ms, Seq: seq}, nil
}

// parseIDOrEnd is parseID that also takes "-" and "+".
func parseIDOrEnd(text []byte, seq uint64) (stream.ID, error) {
	switch string(text) {
	case "-":
		return stream.ID{}, nil
	case "+":
		return stream.MaxID, nil
	}
	return parseID(text, seq)
}

func parseIDs(args [][]byte, room *fewIDs) ([]stream.ID, error) {
	ids := room[:0]
	for _, arg := range args {
		id, err := parseID(arg, 0)
		if err != nil {
			return ids, err
		}
		ids = append(ids, id)
	}
	return ids, nil
}

// parseBound reads an end of a range. After "(" the ID itself is left out, by one step inwards.
func parseBound(text []byte, seq uint64, inwards func(stream.ID) (stream.ID, bool), noRoom resp.Error) (stream.ID, error) {
	if len(text) < 2 || text[0] != '(' {
		return parseIDOrEnd(text, seq)
	}
	id, err := parseID(text[1:], seq)
	if err != nil {
		return id, err
	}
	if id, ok := inwards(id); ok {
		return id, nil
	}
	return id, noRoom
}

func parseStart(text []byte) (stream.ID, error) {
	return parseBound(text, 0, stream.ID.Next, "ERR invalid start ID for the interval")
}

func parseRange(start, end []byte) (first, last stream.ID, err error) {
	if first, err = parseStart(start); err == nil {
		last, err = parseBound(end, math.MaxUint64, stream.ID.Prev, "ERR invalid end ID for the interval")
	}
	return first, last, err
}

func replyID(c *command.Call, id stream.ID) {
	var text [stream.MaxIDText]byte
	c.Reply.Bulk(id.Append(text[:0]))
}

func withIDs(e keyspace.Effect, ids ...stream.ID) keyspace.Effect {
	if e == (keyspace.Effect{}) {
		return e
	}
	var text [stream.MaxIDText]byte
	for _, id := range ids {
		e.Bytes(id.Append(text[:0]))
	}
	return e
}
