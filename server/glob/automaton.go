package glob

// automatonCost is about how many steps it takes to build the largest automaton.
const automatonCost = 256 * MaxWild

// A states has bit n set if the first n elements of a pattern, not counting stars, match the text so far.
type states [MaxWild / 64]uint64

func (s *states) add(n int) { s[n/64] |= 1 << (n % 64) }

// matchByAutomaton reports whether s matches a star and then pattern, which is shorter than MaxWild.
// It never goes back in s, but is dear to set up.
func matchByAutomaton(pattern, s []byte, fold bool) bool {
	var entered [256]states // by each byte, from the state before
	var starred, now states
	starred.add(0)
	now.add(0)
	last := 0
	for p := 0; p < len(pattern); {
		if pattern[p] == '*' {
			starred.add(last)
			p++
			continue
		}
		last++
		element := p
		for c := range entered {
			var ok bool
			if p, ok = matchByte(pattern, element, byte(c), fold); ok {
				entered[c].add(last)
			}
		}
	}
	for _, c := range s {
		var carry uint64
		for i, word := range now[:last/64+1] {
			now[i], carry = (word<<1|carry)&entered[c][i]|word&starred[i], word>>63
		}
	}
	return now[last/64]>>(last%64)&1 == 1
}
