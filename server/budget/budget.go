// Package budget says whether the process can take more memory and live.
//
// maxmemory bounds the data. This is the bound on everything: the kernel kills a process that passes its
// container's limit, so whatever one client can make large asks here first.
package budget

import (
	"math"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"redkite.dev/redkite/server/arena"
)

// minReserve is left for the program's code, and for the small allocations that do not ask.
const minReserve = 16 << 20

var limit atomic.Int64 // 0 for none

// Set gives the limit in bytes. With 0 it is that of the process's cgroup, or else the machine's memory.
func Set(bytes int64) error {
	if bytes == 0 {
		found, err := memlimit.ApplyFallback(memlimit.FromCgroup, memlimit.FromSystem)()
		if err != nil {
			return err
		}
		bytes = int64(found)
	}
	limit.Store(bytes)
	return nil
}

// Runtime returns what the Go runtime holds: buffers, stacks, scripts, and garbage.
func Runtime() int64 {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	return int64(samples[0].Value.Uint64() - samples[1].Value.Uint64())
}

// ForRuntime returns what the data leaves the Go runtime.
func ForRuntime() int64 {
	total := limit.Load()
	if total == 0 {
		return math.MaxInt64
	}
	return total - max(total/16, minReserve) - arena.Measure().Resident
}

// Step is how much may be taken without asking.
const Step = 1 << 20

// Ample reports whether the data is so small a part of the limit that copies of it need not ask. It is two loads.
func Ample() bool {
	total := limit.Load()
	return total == 0 || arena.Used() < total/8
}

// A Meter asks on behalf of many small allocations, once for each Step of them.
type Meter struct {
	// Lenient has it refuse nothing.
	Lenient bool
	unasked int
}

// Take counts bytes that are about to be allocated, and reports whether they may be.
func (m *Meter) Take(bytes int) bool {
	if m.unasked+bytes < Step || m.Lenient {
		m.unasked += bytes
		return true
	}
	if !Fits(int64(bytes + Step)) {
		return false
	}
	m.unasked = 0
	return true
}

// Fits reports whether there is room for so many more bytes. It takes microseconds, and before it says no
// it gives back the arena's free pages and collects garbage.
func Fits(bytes int64) bool {
	room := ForRuntime() - bytes
	if Runtime() <= room {
		return true
	}
	if usage := arena.Measure(); usage.Resident-usage.Active >= Step && room+usage.Resident-usage.Active > 0 {
		arena.ReleaseAll()
		room = ForRuntime() - bytes
	}
	if room > 0 && Runtime() > room {
		debug.FreeOSMemory()
	}
	return Runtime() <= room
}
