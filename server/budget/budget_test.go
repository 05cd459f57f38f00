package budget

import (
	"testing"

	"redkite.dev/redkite/server/arena"
)

func TestFreedDataMakesRoomAtOnce(t *testing.T) {
	const size = 128 << 20
	if err := Set(Runtime() + minReserve + size*3/2); err != nil {
		t.Fatal(err)
	}
	data := arena.Alloc(size)
	if Fits(size) {
		t.Error("there is room for the data twice")
	}
	if arena.Free(data); !Fits(size) {
		t.Error("there is no room after the data was freed")
	}
}
