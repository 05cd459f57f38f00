package list

import (
	"redkite.dev/redkite/server/arena"
	"redkite.dev/redkite/server/types/listpack"
)

// PackCount returns how many packs Pack cuts the list into.
func (l List) PackCount() int {
	if d := l.large(); d != nil {
		return len(d.chunks())
	}
	return 1
}

// Pack returns a piece of the list as a listpack, built in buffer if it is not stored as one.
func (l List) Pack(which int, buffer *[]byte) listpack.Pack {
	d := l.large()
	if d == nil {
		return l.pack()
	}
	c := &d.chunks()[which]
	*buffer = append(append(listpack.Start(*buffer)[:listpack.First], c.run()...), 0)
	p := listpack.Pack(*buffer)
	p.Seal(int(c.count))
	return p
}

// AppendPack adds the elements of a valid pack at the tail.
func (l List) AppendPack(p listpack.Pack, limit Limit) {
	count, d := p.Len(), l.large()
	switch {
	case count == 0:
	case *l.root == 0 && limit.allows(count, len(p)):
		*l.root = arena.Copy(p)
	case len(p) >= chunkSize/2:
		if d == nil {
			d = l.grow()
		}
		d.adopt(chunkOf(elementsOf(p), count))
	default:
		var scratch listpack.Scratch
		for at := listpack.First; at < p.End(); at = p.Next(at) {
			l.Push(Tail, limit, p.At(at).Bytes(&scratch))
		}
	}
}
