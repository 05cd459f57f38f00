package list

import "redkite.dev/redkite/server/arena"

// Ops is the list's types.Ops.
type Ops struct{}

// compactStep is how many chunks one call of Compact visits.
const compactStep = 512

// Len implements types.Ops.
func (Ops) Len(root arena.Ref) int { return At(&root).Len() }

// Encoding implements types.Ops.
func (Ops) Encoding(root arena.Ref) string {
	if At(&root).large() != nil {
		return "quicklist"
	}
	return "listpack"
}

// Size implements types.Ops. Its samples are chunks, spread over the list.
func (Ops) Size(root arena.Ref, samples int) int {
	d := At(&root).large()
	if d == nil {
		return arena.Size(root)
	}
	chunks := d.chunks()
	if samples == 0 || samples > len(chunks) {
		samples = len(chunks)
	}
	sampled := 0
	for i := range samples {
		sampled += int(chunks[(2*i+1)*len(chunks)/(2*samples)].capacity)
	}
	return arena.Size(root) + arena.Size(d.array) + sampled*len(chunks)/samples
}

// Clone implements types.Ops.
func (Ops) Clone(root arena.Ref) arena.Ref {
	d := At(&root).large()
	if d == nil {
		return arena.Copy(At(&root).pack())
	}
	clone := arena.New[directory]()
	for _, c := range d.chunks() {
		arena.At[directory](clone).adopt(chunkOf(c.run(), int(c.count)))
	}
	return clone
}

// Free implements types.Ops.
func (Ops) Free(root arena.Ref) {
	if d := At(&root).large(); d != nil {
		for _, c := range d.chunks() {
			arena.Free(c.ref)
		}
		arena.Free(d.array)
	}
	arena.Free(root)
}

// Compact implements types.Ops. The cursor counts chunks.
func (Ops) Compact(root *arena.Ref, cursor uint64) uint64 {
	*root = arena.Relocate(*root)
	d := At(root).large()
	if d == nil {
		return 0
	}
	d.array = arena.Relocate(d.array)
	chunks := d.chunks()
	for i := int(cursor); i < len(chunks); i++ {
		if i == int(cursor)+compactStep {
			return uint64(i)
		}
		chunks[i].ref = arena.Relocate(chunks[i].ref)
	}
	return 0
}
