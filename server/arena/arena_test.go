package arena

import (
	"bytes"
	"math/rand/v2"
	"sync"
	"testing"

	"redkite.dev/redkite/server/checked"
)

func TestClassesFitAndAlign(t *testing.T) {
	for n := 1; n <= maxSlabObject; n++ {
		fit := Fit(n)
		if fit < n || fit > max(minSlabObject, n+n/8+1) {
			t.Fatalf("Fit(%d) = %d", n, fit)
		}
		for align := 2; align <= 64; align *= 2 {
			if n%align == 0 && fit%align != 0 {
				t.Fatalf("Fit(%d) = %d is not aligned to %d", n, fit, align)
			}
		}
	}
}

type filled struct {
	ref  Ref
	size int
	with byte
}

func allocFilled(size int, with byte) filled {
	f := filled{Alloc(size), size, with}
	fill(f.ref, size, with)
	return f
}

func (f filled) checkAndFree(t *testing.T) {
	t.Helper()
	if bytes.Count(f.ref.Bytes(f.size), []byte{f.with}) != f.size {
		t.Errorf("the %d bytes at %#x were overwritten", f.size, f.ref)
	}
	Free(f.ref)
}

func TestAllocationsNeverOverlapAndAllComesBack(t *testing.T) {
	var workers sync.WaitGroup
	for seed := range uint64(4) {
		workers.Go(func() {
			random := rand.New(rand.NewPCG(seed, 0))
			live := make([]filled, 500)
			for step := range 20_000 {
				slot := &live[random.IntN(len(live))]
				if slot.ref != 0 {
					slot.checkAndFree(t)
				}
				*slot = allocFilled(1+random.IntN(1<<random.IntN(19)), byte(step))
				if step%2000 == 0 {
					Release()
				}
			}
			for _, f := range live {
				f.checkAndFree(t)
			}
		})
	}
	workers.Wait()
	BeginCompaction()
	EndCompaction()
	Release()
	Release()
	if got := Measure(); got != (Usage{}) {
		t.Errorf("after freeing everything: %+v", got)
	}
}

func TestCompactionFreesSparseSlabs(t *testing.T) {
	var all, kept []filled
	for i := range 100_000 {
		all = append(all, allocFilled(100, byte(i)))
	}
	for i, f := range all {
		if i%10 == 0 {
			kept = append(kept, f)
		} else {
			Free(f.ref)
		}
	}
	BeginCompaction()
	for i := range kept {
		kept[i].ref = Relocate(kept[i].ref)
	}
	EndCompaction()
	if got := Measure(); got.Active > got.Used*3/2 {
		t.Errorf("after compaction: %+v", got)
	}
	for _, f := range kept {
		f.checkAndFree(t)
	}
}

func TestPinOutlivesFree(t *testing.T) {
	for _, size := range []int{MinPinnable, MinPinnable + 1, 20_000, maxSlabObject, maxSlabObject + 1} {
		before := Measure().Used
		var pinned []filled
		for i := range 20 {
			f := allocFilled(size, byte(i))
			if Pinned(f.ref) {
				t.Errorf("%d bytes start pinned", size)
			}
			if Pin(f.ref); !Pinned(f.ref) {
				t.Errorf("%d bytes are not pinned", size)
			}
			Free(f.ref)
			allocFilled(size, 99).checkAndFree(t)
			pinned = append(pinned, f)
		}
		for _, f := range pinned {
			f.checkAndFree(t)
		}
		if after := Measure().Used; after != before {
			t.Errorf("%d bytes leaked", after-before)
		}
	}
}

func TestViewPastTheSlotPanicsInTheCheckedBuild(t *testing.T) {
	r := Alloc(16)
	defer Free(r)
	defer func() {
		if panicked := recover() != nil; panicked != checked.Enabled {
			t.Errorf("panicked = %v", panicked)
		}
	}()
	r.Bytes(17)
}
