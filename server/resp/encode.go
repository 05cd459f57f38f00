package resp

import "redkite.dev/redkite/server/numeric"

// AppendHeader appends a type mark, a number and a line end.
func AppendHeader(dst []byte, mark byte, n int64) []byte {
	switch {
	case uint64(n) < 10:
		return append(dst, mark, '0'+byte(n), '\r', '\n')
	case uint64(n) < 100:
		return append(dst, mark, '0'+byte(n)/10, '0'+byte(n)%10, '\r', '\n')
	}
	return append(numeric.AppendInt(append(dst, mark), n), '\r', '\n')
}

// AppendBulk appends a bulk string.
func AppendBulk[T string | []byte](dst []byte, text T) []byte {
	return append(append(AppendHeader(dst, '$', int64(len(text))), text...), '\r', '\n')
}

// AppendCommand appends a request.
func AppendCommand[T string | []byte](dst []byte, args ...T) []byte {
	dst = AppendHeader(dst, '*', int64(len(args)))
	for _, arg := range args {
		dst = AppendBulk(dst, arg)
	}
	return dst
}

// CommandSize returns the length of what AppendCommand appends.
func CommandSize(args [][]byte) int {
	var header [24]byte
	size := len(AppendHeader(header[:0], '*', int64(len(args))))
	for _, arg := range args {
		size += len(AppendHeader(header[:0], '$', int64(len(arg)))) + len(arg) + 2
	}
	return size
}
