package process

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// A CPU, a range of them, or every nth of a range.
var cpuRange = regexp.MustCompile(`^(\d{1,4})(?:-(\d{1,4})(?::([1-9]\d{0,3}))?)?$`)

func parseCPUs(list string) (set unix.CPUSet, err error) {
	for item := range strings.SplitSeq(list, ",") {
		parts := cpuRange.FindStringSubmatch(strings.TrimSpace(item))
		if parts == nil {
			return set, fmt.Errorf("%q is not like 3, 0-7 or 0-7:2", item)
		}
		number := func(text string, absent int) int {
			if n, err := strconv.Atoi(text); err == nil {
				return n
			}
			return absent
		}
		first := number(parts[1], 0)
		for cpu := first; cpu <= number(parts[2], first); cpu += number(parts[3], 1) {
			set.Set(cpu)
		}
	}
	return set, nil
}

// pin confines the process to the listed CPUs. Affinity belongs to a thread and
// passes to those that it starts, so it goes round until it meets no new thread.
func pin(list string) error {
	if list == "" {
		return nil
	}
	set, err := parseCPUs(list)
	if err != nil {
		return err
	}
	pinned := map[int]bool{}
	for before := -1; before != len(pinned); {
		before = len(pinned)
		threads, err := os.ReadDir("/proc/self/task")
		if err != nil {
			return err
		}
		for _, thread := range threads {
			id, err := strconv.Atoi(thread.Name())
			if err == nil {
				err = unix.SchedSetaffinity(id, &set)
			}
			if errors.Is(err, unix.EINVAL) {
				return fmt.Errorf("none of the CPUs %s is available", list)
			}
			if err != nil && !errors.Is(err, unix.ESRCH) {
				return err
			}
			pinned[id] = true
		}
	}
	if os.Getenv("GOMAXPROCS") == "" {
		runtime.SetDefaultGOMAXPROCS()
	}
	return nil
}
