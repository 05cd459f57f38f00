package keyspace

import (
	"redkite.dev/redkite/server/types"
)

// ops has each type but string.
var ops = [types.Count]types.Ops{}

// Ops returns what can be done to any value of a type other than string.
func Ops(t types.Type) types.Ops { return ops[t] }
