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
	given := debug.SetMemoryLimit(-1) // by GOMEMLIMIT
	for tick := time.Tick(time.Second); ; <-tick {
		limitHeap(given)
		trimmer.step()
	}
}

// limitHeap has the collector run sooner as the data leaves it less, where it would let the heap double.
// The limit moves by steps, since setting it stops the world.
func limitHeap(most int64) {
	const least = 48 << 20 // below which it would run all the time
	if wanted, set := min(max(budget.ForRuntime(), least), most), debug.SetMemoryLimit(-1); wanted < set-set/16 || wanted-wanted/16 > set {
		debug.SetMemoryLimit(wanted)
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
