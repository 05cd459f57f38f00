package arena

type spanState uint8

const (
	spanUnlisted spanState = iota // on its way from one state to another
	spanDirty                     // free and resident
	spanClean                     // free and given back to the system
	spanSlab
	spanLarge
)

// A span is a run of pages. It is described at the index of its first page.
type span struct {
	pages      uint32
	prev, next uint32
	freeSlot   uint32 // slab: one more than the offset of the first freed slot
	owners     int32  // of the pinnable allocation that starts in this page: itself, and each pin
	used       uint16 // slab: slots in use
	carved     uint16 // slab: slots that were ever handed out
	state      spanState
	class      uint8
	heap       uint8
	draining   bool // slab: being emptied by compaction, and on the heap's list of those
	_          uint32
}

func pageOf(r Ref) uint32    { return firstPage[r>>pageShift] }
func spanOf(r Ref) *span     { return &spans[pageOf(r)] }
func refOf(first uint32) Ref { return Ref(first) << pageShift }

// spanList is the first page of the first span of a doubly linked list. Page zero is never used.
type spanList uint32

func (l *spanList) push(first uint32) {
	s := &spans[first]
	s.prev, s.next = 0, uint32(*l)
	if s.next != 0 {
		spans[s.next].prev = first
	}
	*l = spanList(first)
}

func (l *spanList) remove(first uint32) {
	s := &spans[first]
	if s.prev != 0 {
		spans[s.prev].next = s.next
	} else {
		*l = spanList(s.next)
	}
	if s.next != 0 {
		spans[s.next].prev = s.prev
	}
}
