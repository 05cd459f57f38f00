package listpack

import "hash/maphash"

var distinctSeed = maphash.MakeSeed()

// Distinct reports whether p is whole records of width elements, no two of which start with the same one.
func (p Pack) Distinct(width int) bool {
	n := p.Len()
	if n%width != 0 {
		return false
	}
	// A bit for each hash spares nearly all of the searches.
	seen := make([]uint64, 128)
	if n/width > 4*len(seen) {
		seen = make([]uint64, n/width)
	}
	for at := First; at < p.End(); at = p.Skip(at, width) {
		hash := maphash.Bytes(distinctSeed, p[at:p.Next(at)])
		word, bit := &seen[(hash>>32)*uint64(len(seen))>>32], uint64(1)<<(hash%64)
		if *word&bit != 0 && p.Find(First, p.At(at), width-1) != at {
			return false
		}
		*word |= bit
	}
	return true
}
