package process

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"redkite.dev/redkite/server/budget"
)

const (
	// quietAllocation is the most that the process allocates in a second while it counts as quiet.
	quietAllocation = 1 << 20
	worthTrimming   = 8 << 20
)

// A heapTrimmer gives back what a burst left on the Go heap. The data is not there, so a server can go
// for minutes without the collection that would free it, while it counts against a container's limit.
type heapTrimmer struct{ allocated, floor uint64 }

func trimHeapRepeatedly() {
	var trimmer heapTrimmer
	for range time.Tick(time.Second) {
		trimmer.step()
	}
}

func heapState() (allocated, held uint64) {
	samples := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(samples)
	return samples[0].Value.Uint64(), uint64(budget.Runtime())
}

func (t *heapTrimmer) step() {
	allocated, held := heapState()
	if t.floor == 0 || held < t.floor {
		t.floor = held
	}
	if allocated-t.allocated < quietAllocation && held > t.floor+worthTrimming {
		runtime.GC() // pools keep their buffers for one collection
		debug.FreeOSMemory()
		allocated, t.floor = heapState()
	}
	t.allocated = allocated
}
