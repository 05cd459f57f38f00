//go:build !amd64

package bitmap

// countBlocks leaves all of b: elsewhere the compiler's own count is a vector instruction.
func countBlocks(b []byte) (ones int, rest []byte) { return 0, b }
