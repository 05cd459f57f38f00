package bootstrap

import (
	"slices"
	"testing"
)

func FuzzAStreamIsCutTheSameInAnyPieces(f *testing.F) {
	const stream = "*1\r\n$4\r\nPING\r\n*3\r\n$3\r\nSET\r\n$1\r\nk\r\n$12\r\nhello\r\nworld\r\n\n*2\r\n$3\r\nDEL\r\n$1"
	for _, size := range []uint8{0, 2, 6, 20} {
		f.Add([]byte(stream), size)
	}
	f.Fuzz(func(t *testing.T, data []byte, size uint8) {
		cut := func(size int) (commands []string, total int, err error) {
			var c cutter
			for piece := range slices.Chunk(data, size) {
				consumed, err := c.cut(piece, func(_ [][]byte, raw []byte) error {
					commands = append(commands, string(raw))
					return nil
				})
				if total += consumed; err != nil {
					return commands, total, err
				}
			}
			return commands, total + len(c.pending), nil
		}
		whole, total, err := cut(len(data) + 1)
		pieces, inPieces, piecesErr := cut(int(size) + 1)
		if err == nil && piecesErr == nil && (!slices.Equal(whole, pieces) || total != len(data) || inPieces != len(data)) {
			t.Errorf("%q (%d bytes) in one piece, and %q (%d) in several", whole, total, pieces, inPieces)
		}
	})
}
