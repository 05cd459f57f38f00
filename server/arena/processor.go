package arena

import _ "unsafe" // for go:linkname

// The runtime keeps these two reachable for packages outside it.

//go:linkname procPin runtime.procPin
func procPin() int

//go:linkname procUnpin runtime.procUnpin
func procUnpin()

// Processor returns the index of the scheduler's processor that the caller was just running on.
// State striped by it stays in one core's cache; it still needs a lock.
func Processor() int {
	id := procPin()
	procUnpin()
	return id
}
