package keyspace

import (
	"redkite.dev/redkite/server/types"
	"redkite.dev/redkite/server/types/bloom"
	"redkite.dev/redkite/server/types/hash"
	"redkite.dev/redkite/server/types/list"
	"redkite.dev/redkite/server/types/set"
	"redkite.dev/redkite/server/types/stream"
	"redkite.dev/redkite/server/types/zset"
)

// ops has each type but string.
var ops = [types.Count]types.Ops{
	types.List:      list.Ops{},
	types.Set:       set.Ops{},
	types.SortedSet: zset.Ops{},
	types.Hash:      hash.Ops{},
	types.Stream:    stream.Ops{},
	types.Bloom:     bloom.Ops{},
}

// Ops returns what can be done to any value of a type other than string.
func Ops(t types.Type) types.Ops { return ops[t] }
