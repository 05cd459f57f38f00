package bitmap

import "golang.org/x/sys/cpu"

const turnSize = 64

// countBlocks counts the ones in as much of b as vector instructions can take.
func countBlocks(b []byte) (ones int, rest []byte) {
	whole := len(b) &^ (turnSize - 1)
	switch {
	case whole == 0 || !cpu.X86.HasAVX2:
		return 0, b
	case cpu.X86.HasAVX512VPOPCNTDQ:
		return countAVX512(b[:whole]), b[whole:]
	}
	return countAVX2(b[:whole]), b[whole:]
}

//go:noescape
func countAVX2(b []byte) int

//go:noescape
func countAVX512(b []byte) int
