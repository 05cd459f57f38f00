//go:build !linux

package group

import "golang.org/x/sys/unix"

// On macOS this clock runs while the machine sleeps.
const sleeplessClock = unix.CLOCK_MONOTONIC
