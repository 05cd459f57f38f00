package main

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// clockTick is the unit of /proc/PID/stat.
const clockTick = 10 * time.Millisecond

// cpuTime returns the time that all the server's threads, and the children that it has reaped, have run.
func (s *subject) cpuTime() (time.Duration, error) {
	// This is the clock that clock_getcpuclockid(3) returns.
	var own unix.Timespec
	if err := unix.ClockGettime(^int32(s.Pid())<<3|2, &own); err != nil {
		return 0, fmt.Errorf("reading the server's CPU clock: %w", err)
	}
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", s.Pid()))
	if err != nil {
		return 0, err
	}
	var user, system time.Duration
	afterName := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	_, err = fmt.Sscan(afterName[13]+" "+afterName[14], &user, &system)
	return time.Duration(own.Nano()) + (user+system)*clockTick, err
}

// procField returns the rest of the line that starts with a label.
func procField(path, label string) (string, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	for line := range strings.Lines(string(text)) {
		if name, value, _ := strings.Cut(line, ":"); strings.TrimSpace(name) == label {
			return strings.TrimSpace(value), nil
		}
	}
	return "", fmt.Errorf("%s has no %s", path, label)
}

func procBytes(pid, label string) (float64, error) {
	value, err := procField("/proc/"+pid+"/smaps_rollup", label)
	if err != nil {
		return 0, err
	}
	kilobytes, err := strconv.ParseFloat(strings.TrimSuffix(value, " kB"), 64)
	return kilobytes * 1024, err
}

func (s *subject) resident() (float64, error) { return procBytes(strconv.Itoa(s.Pid()), "Rss") }

// footprint returns the anonymous memory of the server and its children, with each shared page counted once.
func (s *subject) footprint() (float64, error) {
	total, err := procBytes(strconv.Itoa(s.Pid()), "Pss_Anon")
	if err != nil {
		return 0, err
	}
	processes, err := filepath.Glob("/proc/[0-9]*")
	for _, dir := range processes {
		// A process that has ended since the listing holds nothing.
		if parent, _ := procField(dir+"/status", "PPid"); parent == strconv.Itoa(s.Pid()) {
			child, _ := procBytes(filepath.Base(dir), "Pss_Anon")
			total += child
		}
	}
	return total, err
}

func machine() string {
	model, err := procField("/proc/cpuinfo", "model name")
	if err != nil {
		return runtime.GOARCH // ARM has no model name.
	}
	return model
}
