//go:build !checked

// Package checked tells whether this is the checked build (`-tags checked`), which tests run on.
// That build poisons freed off-heap memory and asserts locks, because the race detector sees neither.
package checked

// Enabled is true in the checked build.
const Enabled = false
