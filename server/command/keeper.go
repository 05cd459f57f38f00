package command

import (
	"slices"

	"redkite.dev/redkite/server/keyspace"
)

// A keeper holds copies of requests, which otherwise live only as long as the input buffer.
type keeper struct {
	text []byte
	args [][]byte
	keys []keyspace.Key
}

func (k *keeper) keep(args [][]byte, keys []keyspace.Key) ([][]byte, []keyspace.Key) {
	size := 0
	for _, arg := range args {
		size += len(arg)
	}
	text, ownArgs, ownKeys := carve(&k.text, size), carve(&k.args, len(args)), carve(&k.keys, len(keys))
	for i, arg := range args {
		n := copy(text, arg)
		ownArgs[i], text = text[:n:n], text[n:]
	}
	for i, key := range keys {
		ownKeys[i], ownKeys[i].Name = key, ownArgs[key.Arg]
	}
	return ownArgs, ownKeys
}

// carve takes n elements from a chunk, or from a new one. A full chunk is left to those who point into it.
func carve[T any](chunk *[]T, n int) []T {
	const largest = 4 << 10
	if cap(*chunk)-len(*chunk) < n {
		*chunk = make([]T, 0, max(n, min(2*cap(*chunk), largest)))
	}
	from := len(*chunk)
	*chunk = (*chunk)[:from+n]
	return slices.Clip((*chunk)[from:])
}

func (k *keeper) reset() { k.text, k.args, k.keys = k.text[:0], k.args[:0], k.keys[:0] }
