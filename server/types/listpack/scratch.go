package listpack

import "sync"

var scratches = sync.Pool{New: func() any { return new(Scratch) }}

// BorrowScratch returns a Scratch for text that goes to a callback, which would make a local one an allocation.
func BorrowScratch() *Scratch { return scratches.Get().(*Scratch) }

// Return ends the use of a borrowed Scratch.
func (s *Scratch) Return() { scratches.Put(s) }

// ReadBytes is Read and Element.Bytes in one, and quicker for a short text.
func (p Pack) ReadBytes(at int, scratch *Scratch) (text []byte, next int) {
	if n := p[at] - tagText6; n < 1<<6 {
		end := at + 1 + int(n)
		return p[at+1 : end : end], end + 1
	}
	e, next := p.Read(at)
	return e.Bytes(scratch), next
}
