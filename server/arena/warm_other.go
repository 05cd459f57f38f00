//go:build !linux

package arena

// Warm does nothing on this system.
func Warm(int) bool { return false }
