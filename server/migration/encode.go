package migration

import (
	"bytes"
	"slices"
	"strconv"

	"redkite.dev/redkite/server/arena"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/numeric"
	"redkite.dev/redkite/server/rdb"
	"redkite.dev/redkite/server/resp"
	"redkite.dev/redkite/server/types"
	"redkite.dev/redkite/server/types/bloom"
	"redkite.dev/redkite/server/types/hash"
	"redkite.dev/redkite/server/types/list"
	"redkite.dev/redkite/server/types/listpack"
	"redkite.dev/redkite/server/types/set"
	"redkite.dev/redkite/server/types/zset"
)

// Keys travel as commands that Redis has too, each within one slot, so the target's log stays one that Redis loads.

// A command takes about this much, which bounds how long it holds a lock on the target and its replicas.
const (
	commandBytes = 32 << 10
	commandArgs  = 256
)

func isPlain(k keyspace.Named) bool {
	return k.Entry.Type() == types.String && k.Entry.Deadline() == keyspace.NoDeadline
}

func appendInt(dst []byte, n int64) []byte {
	var text [numeric.MaxIntLen]byte
	return resp.AppendBulk(dst, strconv.AppendInt(text[:0], n, 10))
}

func encodeKeys(dst []byte, keys []keyspace.Named) []byte {
	for len(keys) > 0 {
		run, count, size := 0, 0, 0
		for ; run < len(keys) && 2*count < commandArgs && size < commandBytes; run++ {
			if k := keys[run]; isPlain(k) {
				count, size = count+1, size+len(k.Entry.Bytes())
			} else {
				dst = encodeKey(dst, k)
			}
		}
		if count > 0 {
			dst = resp.AppendBulk(resp.AppendHeader(dst, '*', int64(1+2*count)), "MSET")
		}
		for _, k := range keys[:run] {
			if isPlain(k) {
				dst = resp.AppendBulk(resp.AppendBulk(dst, k.Name), k.Entry.Bytes())
			}
		}
		keys = keys[run:]
	}
	return dst
}

func encodeKey(dst []byte, k keyspace.Named) []byte {
	if k.Entry.Type() == types.String {
		dst = resp.AppendBulk(resp.AppendBulk(append(dst, "*5\r\n$3\r\nSET\r\n"...), k.Name), k.Entry.Bytes())
		return appendInt(resp.AppendBulk(dst, "PXAT"), k.Entry.Deadline())
	}
	dst = appendInt(resp.AppendBulk(append(dst, "*5\r\n$7\r\nRESTORE\r\n"...), k.Name), k.Entry.Deadline())
	return resp.AppendBulk(resp.AppendBulk(dst, rdb.Dump(rdb.ValueOf(k.Entry), false)), "ABSTTL")
}

// A builder writes the commands that make one large value.
type builder struct {
	key   []byte
	write func([]byte)

	count      int
	args, text []byte
	ready      []byte
}

func encodeLarge(_ *keyspace.Tx, name []byte, e keyspace.Entry) func(write func([]byte)) {
	b, v, deadline := &builder{key: slices.Clone(name)}, rdb.ValueOf(e), e.Deadline()
	return func(write func([]byte)) {
		b.write = write
		switch v.Type {
		case types.List:
			b.list(v.Root)
		case types.Set:
			b.set(v.Root)
		case types.SortedSet:
			b.sortedSet(v.Root)
		case types.Hash:
			b.hash(v.Root)
		case types.Stream:
			b.stream(v.Root)
		case types.Bloom:
			b.bloom(v.Root)
		default:
			b.string(v.Bytes)
		}
		if deadline != keyspace.NoDeadline {
			b.start("PEXPIREAT").int(deadline).end()
		}
		write(b.ready)
	}
}

// start begins a command whose words are followed by the key.
func (b *builder) start(words ...string) *builder { return b.words(words...).add(b.key) }

func (b *builder) words(words ...string) *builder {
	for _, word := range words {
		b.args, b.count = resp.AppendBulk(b.args, word), b.count+1
	}
	return b
}

func (b *builder) add(arg []byte) *builder {
	b.args, b.count = resp.AppendBulk(b.args, arg), b.count+1
	return b
}

func (b *builder) int(n int64) *builder {
	b.args, b.count = appendInt(b.args, n), b.count+1
	return b
}

func (b *builder) element(e listpack.Element) *builder {
	if e.IsInt() {
		return b.int(e.Int())
	}
	return b.add(e.Text())
}

func (b *builder) end() {
	if b.count == 0 {
		return
	}
	b.ready = append(resp.AppendHeader(b.ready, '*', int64(b.count)), b.args...)
	if b.args, b.count = b.args[:0], 0; len(b.ready) >= commandBytes {
		b.write(b.ready)
		b.ready = b.ready[:0]
	}
}

// more makes sure that a command with room for another member is open.
func (b *builder) more(name string) *builder {
	if b.count >= commandArgs || len(b.args) >= commandBytes {
		b.end()
	}
	if b.count == 0 {
		b.start(name)
	}
	return b
}

func isZero(data []byte) bool { return bytes.Count(data, []byte{0}) == len(data) }

// string sets the last byte first, so that the value is allocated once.
func (b *builder) string(value []byte) {
	last := len(value) - 1
	b.start("SETRANGE").int(int64(last)).add(value[last:]).end()
	for at := 0; at < last; at += commandBytes {
		if piece := value[at:min(at+commandBytes, last)]; !isZero(piece) {
			b.start("SETRANGE").int(int64(at)).add(piece).end()
		}
	}
}

func (b *builder) list(root arena.Ref) {
	l := list.At(&root)
	cursor := l.From(list.Head)
	for range l.Len() {
		b.more("RPUSH").element(cursor.Next())
	}
	b.end()
}

func (b *builder) set(root arena.Ref) {
	for member := range set.At(&root).All {
		b.more("SADD").add(member)
	}
	b.end()
}

func (b *builder) sortedSet(root arena.Ref) {
	s := zset.At(&root)
	var c zset.Cursor
	for c.Open(s, s.All(), zset.Ascending); c.Next(); {
		b.text = numeric.AppendFloat(b.text[:0], c.Score())
		b.more("ZADD").add(b.text).add(c.Member())
	}
	b.end()
}

func (b *builder) hash(root arena.Ref) {
	h := hash.At(&root)
	for e := range h.All {
		b.more("HSET").add(e.Field).add(e.Value)
	}
	if b.end(); h.Earliest() == hash.None {
		return
	}
	for e := range h.All {
		if e.Deadline != hash.None {
			b.start("HPEXPIREAT").int(e.Deadline).words("FIELDS", "1").add(e.Field).end()
		}
	}
}

// bloom numbers its pieces as BF.SCANDUMP does: by their end, after 1 for the header.
func (b *builder) bloom(root arena.Ref) {
	f := bloom.At(&root)
	b.start("BF.LOADCHUNK").int(1).add(f.Header()).end()
	for offset := int64(0); offset < f.Bytes(); {
		chunk := f.Chunk(offset)
		if offset += int64(len(chunk)); !isZero(chunk) {
			b.start("BF.LOADCHUNK").int(1 + offset).add(chunk).end()
		}
	}
}
