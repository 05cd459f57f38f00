package lua

import (
	"math"
	"math/bits"
)

// Table is a Lua table: an array for the keys 1 to n, and a chained scatter table for the rest.
// Scripts see its layout through # and the order of pairs, so it grows and places keys when and where
// Lua 5.1 does. Reading needs no State; writing goes through one, which owns the memory.
type Table struct {
	array []Value
	nodes []node // none, or a power of two
	meta  *Table
	run   uint64 // the last run that wrote to it, or readOnly
	free  int32  // every node from here up has a key
	mark  uint32 // the last measurement that saw it
}

// node keeps its key when its value becomes nil, so that a traversal can go on from it.
type node struct {
	key, value Value
	next       int32 // index in nodes plus one; 0 ends the chain
}

const (
	readOnly = 0
	// maxArrayBits bounds the keys that may live in the array.
	maxArrayBits = 26
)

// Get returns t[key] without metamethods.
func (t *Table) Get(key Value) Value {
	if slot := t.Slot(key); slot != nil {
		return *slot
	}
	return Nil
}

// At returns t[i] without metamethods.
func (t *Table) At(i int) Value {
	if uint(i-1) < uint(len(t.array)) {
		return t.array[i-1]
	}
	return t.Get(Int(i))
}

// Slot returns where t keeps the value of key, or nil. It is valid until t gets a new key, and a
// write through it is not checked: that is how a host changes a table that scripts cannot.
func (t *Table) Slot(key Value) *Value {
	if i, ok := t.arrayIndex(key); ok {
		return &t.array[i]
	}
	if i := t.find(key); i >= 0 {
		return &t.nodes[i].value
	}
	return nil
}

func (t *Table) arrayIndex(key Value) (int, bool) {
	i := int(key.Float())
	return i - 1, key.IsNumber() && float64(i) == key.Float() && uint(i-1) < uint(len(t.array))
}

// find returns the index of key's node, or -1.
func (t *Table) find(key Value) int {
	if len(t.nodes) == 0 || key.IsNil() {
		return -1
	}
	if key.IsString() {
		key = key.hashed()
		for i := key.hash() & (len(t.nodes) - 1); i >= 0; i = int(t.nodes[i].next) - 1 {
			if k := t.nodes[i].key; k.bits == key.bits && !k.IsNumber() && k.text() == key.text() {
				return i
			}
		}
		return -1
	}
	if key.IsNumber() && key.Float() == 0 {
		return t.findZero()
	}
	i := t.home(key)
	for i >= 0 && t.nodes[i].key != key {
		i = int(t.nodes[i].next) - 1
	}
	return i
}

// findZero finds the one key that has two bit patterns.
func (t *Table) findZero() int {
	i := 0
	for i >= 0 && !RawEqual(t.nodes[i].key, Number(0)) {
		i = int(t.nodes[i].next) - 1
	}
	return i
}

// probe is the interpreter's look-up of a constant string. It compares no text: it returns the first
// node with key's hash and length, which is key's node for certain only if the keys are identical.
func (t *Table) probe(key Value) *node {
	nodes := t.nodes
	for i := uint(key.hash() & (len(nodes) - 1)); i < uint(len(nodes)); i = uint(nodes[i].next - 1) {
		if nodes[i].key.bits == key.bits {
			return &nodes[i]
		}
	}
	return nil
}

// getShared is Get for a constant string. It makes t's copy of the key the constant itself, so that
// the next probe is certain.
func (t *Table) getShared(key Value) Value {
	n := t.probe(key)
	if n == nil {
		return Nil
	}
	if n.key != key {
		i := t.find(key)
		if i < 0 {
			return Nil
		}
		n = &t.nodes[i]
		n.key = key
	}
	return n.value
}

// home returns the node where the chain for key starts. A string key has its hash.
func (t *Table) home(key Value) int {
	mask := uint32(len(t.nodes) - 1)
	switch key.Kind() {
	case KindString:
		return key.hash() & int(mask)
	case KindNumber:
		if key.Float() == 0 {
			return 0
		}
		return int((uint32(key.bits) + uint32(key.bits>>32)) % (mask | 1))
	case KindBoolean:
		return int(uint32(key.bits) & mask)
	default:
		return int(uint32(key.address()) % (mask | 1))
	}
}

// Len returns the border that the # operator finds.
func (t *Table) Len() int {
	n, ok := t.borderWithin()
	if !ok {
		return t.borderBeyond(n)
	}
	return n
}

// borderWithin finds the border, unless it may lie among the nodes.
func (t *Table) borderWithin() (int, bool) {
	present, absent := 0, len(t.array)
	if absent == 0 || t.array[absent-1].ref != nil {
		return absent, len(t.nodes) == 0
	}
	for absent-present > 1 {
		if middle := (present + absent) >> 1; t.array[middle-1].ref == nil {
			absent = middle
		} else {
			present = middle
		}
	}
	return present, true
}

func (t *Table) borderBeyond(present int) int {
	absent := present + 1
	for !t.At(absent).IsNil() {
		if present, absent = absent, absent*2; absent > math.MaxInt32 {
			for present = 0; !t.At(present + 1).IsNil(); {
				present++
			}
			return present
		}
	}
	for absent-present > 1 {
		if middle := (present + absent) / 2; t.At(middle).IsNil() {
			absent = middle
		} else {
			present = middle
		}
	}
	return present
}

// entryFrom returns the first entry at or after a position, and the position after it; 0 at the end.
// Positions count through the array and then the nodes.
func (t *Table) entryFrom(position int) (key, value Value, next int) {
	for ; position < len(t.array); position++ {
		if value := t.array[position]; !value.IsNil() {
			return Int(position + 1), value, position + 1
		}
	}
	for i := position - len(t.array); i < len(t.nodes); i++ {
		if n := &t.nodes[i]; !n.value.IsNil() {
			return n.key, n.value, len(t.array) + i + 1
		}
	}
	return Nil, Nil, 0
}

// All visits the entries in the order of pairs.
func (t *Table) All(yield func(key, value Value) bool) {
	for key, value, next := t.entryFrom(0); next != 0 && yield(key, value); {
		key, value, next = t.entryFrom(next)
	}
}

// positionAfter returns where a traversal goes on from key.
func (s *State) positionAfter(t *Table, key Value) int {
	if key.IsNil() {
		return 0
	}
	if i, ok := t.arrayIndex(key); ok {
		return i + 1
	}
	i := t.find(key)
	if i < 0 {
		s.fail("invalid key to 'next'")
	}
	return len(t.array) + i + 1
}

// Next returns the entry after key, or nils at the end.
func (s *State) Next(t *Table, key Value) (nextKey, value Value) {
	nextKey, value, _ = t.entryFrom(s.positionAfter(t, key))
	return nextKey, value
}

// NewTable returns a table with room for the keys 1 to items, and for as many others as fields.
func (s *State) NewTable(items, fields int) *Table {
	t := &s.tables.take(s, 1)[0]
	t.run = s.run
	if items > 0 {
		t.array = s.values.take(s, items)
	}
	if fields > 0 {
		t.nodes = s.nodes.take(s, nodesFor(fields))
		t.free = int32(len(t.nodes))
	}
	return t
}

func nodesFor(fields int) int {
	if fields == 0 {
		return 0
	}
	return 1 << bits.Len(uint(fields-1))
}

// Freeze makes t read-only, and every table that it leads to.
func (t *Table) Freeze() {
	if t == nil || t.run == readOnly {
		return
	}
	t.run = readOnly
	t.meta.Freeze()
	for _, value := range t.All {
		value.Table().Freeze()
	}
}

// willWrite comes before each change to t.
func (s *State) willWrite(t *Table) {
	if t.run != s.run {
		s.writeToOlder(t)
	}
}

func (s *State) writeToOlder(t *Table) {
	if t.run == readOnly {
		s.fail("Attempt to modify a readonly table")
	}
	t.run, s.escaped = s.run, true
}

// SetMetatable sets t's metatable, or with nil removes it.
func (s *State) SetMetatable(t, meta *Table) {
	s.willWrite(t)
	t.meta = meta
}

// Set does t[key] = value without metamethods.
func (s *State) Set(t *Table, key, value Value) {
	s.willWrite(t)
	*s.slotFor(t, key) = value
}

// SetAt does t[i] = value without metamethods.
func (s *State) SetAt(t *Table, i int, value Value) {
	if t.run == s.run && uint(i-1) < uint(len(t.array)) {
		t.array[i-1] = value
		return
	}
	s.Set(t, Int(i), value)
}

// slotFor is Slot that adds a missing key.
func (s *State) slotFor(t *Table, key Value) *Value {
	if key.IsString() {
		key = key.hashed()
	}
	if slot := t.Slot(key); slot != nil {
		return slot
	}
	if key.IsNil() {
		s.fail("table index is nil")
	}
	if key.IsNumber() && math.IsNaN(key.Float()) {
		s.fail("table index is NaN")
	}
	if slot := t.place(key); slot != nil {
		return slot
	}
	s.regrow(t, key)
	return t.place(key)
}

// place finds a slot for a key that t lacks, or returns nil if t is full. A key that is away from
// its home gives way to one that belongs there, so that chains never merge.
func (t *Table) place(key Value) *Value {
	if i, ok := t.arrayIndex(key); ok {
		return &t.array[i]
	}
	if len(t.nodes) == 0 {
		return nil
	}
	home := t.home(key)
	n := &t.nodes[home]
	if !n.value.IsNil() {
		for t.free > 0 && !t.nodes[t.free-1].key.IsNil() {
			t.free--
		}
		if t.free == 0 {
			return nil
		}
		link, spare := t.free, &t.nodes[t.free-1]
		t.free--
		if before := t.home(n.key); before == home {
			spare.next, n.next = n.next, link
			n = spare
		} else {
			for int(t.nodes[before].next)-1 != home {
				before = int(t.nodes[before].next) - 1
			}
			t.nodes[before].next = link
			*spare, *n = *n, node{}
		}
	}
	n.key = key
	return &n.value
}

// regrow makes room for one more key. The array becomes the largest power of two that would be more
// than half full.
func (s *State) regrow(t *Table, extra Value) {
	var byWidth [maxArrayBits + 1]int32 // how many keys k have k-1 of each bit length
	entries, indexes := 0, 0
	count := func(key Value) {
		entries++
		if i := int(key.Float()); key.IsNumber() && float64(i) == key.Float() && uint(i-1) < 1<<maxArrayBits {
			byWidth[bits.Len(uint(i-1))]++
			indexes++
		}
	}
	for width := 0; width <= maxArrayBits && 1<<width/2 < len(t.array); width++ {
		used := 0
		for _, value := range t.array[1<<width/2 : min(1<<width, len(t.array))] {
			used += flag(!value.IsNil())
		}
		byWidth[width] = int32(used)
		indexes += used
	}
	entries = indexes + max(0, len(t.array)-1<<maxArrayBits)
	for i := range t.nodes {
		if n := &t.nodes[i]; !n.value.IsNil() {
			count(n.key)
		}
	}
	count(extra)

	size, inArray, below := 0, 0, 0
	for width := 0; width <= maxArrayBits && 1<<width/2 < indexes; width++ {
		if below += int(byWidth[width]); byWidth[width] > 0 && below > 1<<width/2 {
			size, inArray = 1<<width, below
		}
	}
	s.resize(t, size, entries-inArray)
}

func (s *State) resize(t *Table, items, fields int) {
	// Both allocations come first: either may fail, and t must stay whole.
	array, nodes := t.array, s.nodes.take(s, nodesFor(fields))
	if items != len(array) {
		array = s.values.take(s, items)
		copy(array, t.array)
	}
	oldArray, oldNodes := t.array, t.nodes
	t.array, t.nodes, t.free = array, nodes, int32(len(nodes))
	for i := items; i < len(oldArray); i++ {
		if value := oldArray[i]; !value.IsNil() {
			*t.place(Int(i + 1)) = value
		}
	}
	for i := len(oldNodes) - 1; i >= 0; i-- {
		if n := &oldNodes[i]; !n.value.IsNil() {
			*t.place(n.key) = n.value
		}
	}
}
