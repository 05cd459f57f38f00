package formation

import (
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"

	"redkite.dev/redkite/server/group"
	"redkite.dev/redkite/server/voter"
)

const (
	stateName   = "cluster.json"
	stateFormat = 1
	nodeIDBytes = 20
)

// state is what a node keeps beside its member's.
type state struct {
	Format int
	// Host is where other nodes reach it, unless its settings announce another.
	Host  string
	Place group.Place
	Voter *voter.State // nil unless it runs one
}

func newNodeID() string {
	id := make([]byte, nodeIDBytes)
	rand.Read(id)
	return hex.EncodeToString(id)
}

func parseState(data []byte) (s state, err error) {
	switch err := json.Unmarshal(data, &s); {
	case s.Format > stateFormat:
		return s, fmt.Errorf("it has format %d, and this release reads only %d", s.Format, stateFormat)
	case err != nil:
		return s, err
	case s.Format != stateFormat || s.Place.ID == 0 || len(s.Place.Node) != 2*nodeIDBytes || len(s.Place.Charter.Secret) == 0:
		return s, errors.New("it lacks a format, a node or a group")
	}
	return s, nil
}
