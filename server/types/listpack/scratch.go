package listpack

import "sync"

var scratches = sync.Pool{New: func() any { return new(Scratch) }}

// BorrowScratch returns a Scratch for text that goes to a callback, which would make a local one an allocation.
func BorrowScratch() *Scratch { return scratches.Get().(*Scratch) }

// Return ends the use of a borrowed Scratch.
func (s *Scratch) Return() { scratches.Put(s) }
