package hll

import (
	"encoding/binary"
	"fmt"
	"slices"
)

// A run is neighbouring registers with one value. It is coded as 00xxxxxx for up to 64 zeros,
// 01xxxxxx xxxxxxxx for more, and 1vvvvvxx for up to 4 registers with a value up to 32.
type run struct {
	value  uint8
	length int
}

const (
	longZerosTag   = 0x40
	valueTag       = 0x80
	maxShortZeros  = 64
	maxValueRun    = 4
	maxSparseValue = 32
)

// runAt returns the run at an offset and the offset after it. One that is cut short is too long to be valid.
func (s Sketch) runAt(at int) (r run, next int) {
	switch code := s[at]; {
	case code >= valueTag:
		return run{code>>2&31 + 1, int(code&3) + 1}, at + 1
	case code < longZerosTag:
		return run{0, int(code) + 1}, at + 1
	case at+1 < len(s):
		return run{0, int(code-longZerosTag)<<8 + int(s[at+1]) + 1}, at + 2
	}
	return run{0, registerCount + 1}, at + 1
}

func (r run) appendTo(b []byte) []byte {
	switch n := r.length - 1; {
	case r.length == 0:
		return b
	case r.value != 0:
		return append(b, valueTag|(r.value-1)<<2|byte(n))
	case r.length <= maxShortZeros:
		return append(b, byte(n))
	default:
		return append(b, longZerosTag|byte(n>>8), byte(n))
	}
}

// A placedRun is a run with its surroundings.
type placedRun struct {
	run
	previous, at, next int // the offsets of the run before, of this one and of the one after
	end                int // the register after its last
}

// A byteMeaning says how many registers the first byte of a run stands for, and whether another byte follows.
type byteMeaning struct{ registers, continued uint16 }

var meanings = func() (all [256]byteMeaning) {
	for code := range 256 {
		r, size := Sketch{byte(code), 0}.runAt(0)
		all[code] = byteMeaning{uint16(r.length), uint16(size - 1)}
	}
	return all
}()

// shortRuns returns how many registers eight bytes stand for, if each is a whole run.
func shortRuns(codes uint64) (registers int, short bool) {
	const each, pairs = 0x0101010101010101, 0x00ff00ff00ff00ff
	values := codes >> 7 & each
	lengths := codes & (0x3f*each ^ 0x3c*values)
	return int((lengths&pairs+lengths>>8&pairs)*0x0001000100010001>>48) + 8, codes>>6&each&^values == 0
}

// loneRun returns how many registers the first three of four bytes stand for, if they are long zeros and
// then a value, as nearly all of a small sketch is.
func loneRun(codes uint32) (registers int, lone bool) {
	return int(codes>>16&(registerCount-1)+codes>>8&3) + 2, codes&0xc0008000 == longZerosTag<<24|valueTag<<8
}

// A boundary is where a run begins, as an offset and as a register.
type boundary struct{ at, index int }

var start = boundary{at: headerSize}

// seek returns the run that holds a register past a boundary, unless the sketch is corrupt. The kinds of run alternate
// at random, so neither a branch nor a load waits on a run's kind.
func (s Sketch) seek(index int, from boundary) (placedRun, bool) {
	end, seconds := from.index, 0 // seconds has a bit for this byte and each before, set if that is a run's second
	for i, slowUntil := from.at, 0; i < len(s); i++ {
		if i >= slowUntil && i+8 < len(s) && seconds&1 == 0 {
			if registers, short := shortRuns(binary.LittleEndian.Uint64(s[i:])); short && end+registers <= index {
				end, seconds, i = end+registers, 0, i+7
				continue
			}
			from := i
			for ; i+4 < len(s); i += 3 {
				registers, lone := loneRun(binary.BigEndian.Uint32(s[i:]))
				if !lone || end+registers > index {
					break
				}
				end, seconds = end+registers, 0
			}
			slowUntil = from + 8
		}
		code := s[i]
		first, second := meanings[code], seconds&1
		if end += int(first.registers) + (int(code)-int(first.registers))&-second; end <= index {
			seconds = seconds<<1 | int(first.continued)&^second
			continue
		}
		at := i - second
		r, next := s.runAt(at)
		if second == 0 {
			end += r.length - int(first.registers)
		}
		return placedRun{r, max(at-1-seconds>>(1+second)&1, headerSize), at, next, end}, r.length <= registerCount
	}
	return placedRun{}, false
}

func (s Sketch) raiseRun(r placedRun, index int, value uint8, maxSparse int) (Sketch, bool, error) {
	if r.value >= value {
		return s, false, nil
	}
	var room [5]byte
	pieces := run{r.value, index - (r.end - r.length)}.appendTo(room[:0])
	pieces = run{value, 1}.appendTo(pieces)
	pieces = run{r.value, r.end - index - 1}.appendTo(pieces)
	if growth := len(pieces) - (r.next - r.at); value > maxSparseValue || growth > 0 && len(s)+growth > maxSparse {
		dense, err := s.ToDense()
		if err != nil {
			return s, false, err
		}
		return dense, dense.raiseDense(index, value), nil
	}
	return slices.Replace(s, r.at, r.next, pieces...).joinRuns(r.previous), true, nil
}

// joinRuns joins equal neighbours among the few runs from an offset on. Looking further would be
// correct too, and give other bytes than Redis.
func (s Sketch) joinRuns(at int) Sketch {
	const steps = 5
	for step := 0; step < steps && at < len(s); step++ {
		r, next := s.runAt(at)
		if r.value != 0 && next < len(s) {
			if after, _ := s.runAt(next); after.value == r.value && r.length+after.length <= maxValueRun {
				s[next] += byte(r.length)
				s = slices.Delete(s, at, next)
				continue
			}
		}
		at = next
	}
	return s
}

// eachRun visits the runs of a sparse sketch that are not zeros, with the index of each one's first register.
func (s Sketch) eachRun(visit func(index int, r run)) error {
	index := 0
	for at := headerSize; at < len(s); {
		var r run
		if r, at = s.runAt(at); index+r.length > registerCount {
			return ErrCorrupt
		}
		if r.value != 0 {
			visit(index, r)
		}
		index += r.length
	}
	if index != registerCount {
		return ErrCorrupt
	}
	return nil
}

// Describe lists the runs of a sparse sketch as PFDEBUG DECODE does.
func (s Sketch) Describe() []byte {
	var text []byte
	for at := headerSize; at < len(s); {
		r, next := s.runAt(at)
		switch {
		case r.value != 0:
			text = fmt.Appendf(text, " v:%d,%d", r.value, r.length)
		case s[at] < longZerosTag:
			text = fmt.Appendf(text, " z:%d", r.length)
		default:
			text = fmt.Appendf(text, " Z:%d", r.length)
		}
		at = next
	}
	return text[min(1, len(text)):]
}
