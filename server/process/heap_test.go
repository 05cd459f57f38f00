package process

import (
	"runtime"
	"testing"
)

func TestTheHeapIsTrimmedOnceABurstIsOver(t *testing.T) {
	const burst = 64 << 20
	var trimmer heapTrimmer
	trimmer.step()
	_, before := heapState()
	garbage := make([]byte, burst)
	trimmer.step()
	runtime.KeepAlive(garbage)
	trimmer.step()
	if _, after := heapState(); after > before+burst/4 {
		t.Errorf("the runtime holds %d bytes, where it held %d", after, before)
	}
}
