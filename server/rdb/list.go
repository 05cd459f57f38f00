package rdb

import (
	"redkite.dev/redkite/server/arena"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/types/list"
	"redkite.dev/redkite/server/types/listpack"
)

// What a node of FormListQuicklist2 holds.
const (
	nodeOfOneElement = 1
	nodeOfListpack   = 2
)

func encodeList(e *Encoder, root arena.Ref) {
	l := list.At(&root)
	var buffer []byte
	e.Count(l.PieceCount())
	for i := range l.PieceCount() {
		piece, packed := l.Piece(i, &buffer)
		if packed {
			e.Length(nodeOfListpack)
		} else {
			e.Length(nodeOfOneElement)
		}
		e.String(piece)
	}
}

func decodeList(d *Decoder, form Form, s *config.Settings) (root arena.Ref) {
	l, limit := list.At(&root), list.Limit(s.ListMaxListpackSize)
	push := func(element []byte) {
		if len(element) > list.MaxElement {
			d.Failf("a list element has %d bytes", len(element))
		} else if d.OK() {
			l.Push(list.Tail, limit, element)
		}
	}
	nodes := 1
	if form != FormListZiplist {
		nodes = d.Count()
	}
	for ; nodes > 0 && d.OK(); nodes-- {
		switch form {
		case FormList:
			push(d.String())
		case FormListZiplist, FormListQuicklist:
			for element := range d.Ziplist() {
				push(element)
			}
		default:
			switch kind := d.Length(); kind {
			case nodeOfOneElement:
				push(d.String())
			case nodeOfListpack:
				p, err := listpack.Validate(d.String())
				if d.Fail(err); d.OK() {
					l.AppendPack(p, limit)
				}
			default:
				d.Failf("unknown kind of list node %d", kind)
			}
		}
	}
	return root
}
