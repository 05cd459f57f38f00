package load

import (
	"fmt"
	"math"
	"math/bits"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"redkite.dev/redkite/client"
)

var placeholderPattern = regexp.MustCompile(`\{(rand|zipf|seq|last):(\d+)-(\d+)\}`)

type source uint8

const (
	random source = iota
	zipf
	sequence
	last
)

var sources = map[string]source{"rand": random, "zipf": zipf, "seq": sequence, "last": last}

// A hole is a place in a request's bytes where a number goes.
type hole struct {
	start, end int
	low, span  uint64
	source     source
	request    int // within its batch
}

// batch is the bytes of one round trip. Numbers are patched in place, so its length never changes.
type batch struct {
	wire  []byte
	ends  []int // of each request
	holes []hole
	timed bool
}

// buildBatches returns the batches that, sent in turn, send the commands in turn.
func buildBatches(spec Spec) ([]batch, error) {
	var batches []batch
	for next := 0; len(batches) == 0 || next != 0; {
		b := batch{timed: spec.Timed == "" || spec.Timed == spec.Commands[next][0]}
		for range spec.Pipeline {
			if err := b.add(spec.Commands[next]); err != nil {
				return nil, err
			}
			next = (next + 1) % len(spec.Commands)
		}
		batches = append(batches, b)
	}
	return batches, nil
}

func (b *batch) add(command []string) error {
	args := make([]string, len(command))
	for i, arg := range command {
		args[i] = placeholderPattern.ReplaceAllString(arg, "$3")
	}
	start := len(b.wire)
	b.wire = client.AppendCommand(b.wire, args...)
	at := start + len(fmt.Sprintf("*%d\r\n", len(args)))
	for i, arg := range command {
		at += len(fmt.Sprintf("$%d\r\n", len(args[i])))
		removed := 0
		for _, match := range placeholderPattern.FindAllStringSubmatchIndex(arg, -1) {
			group := func(n int) string { return arg[match[2*n]:match[2*n+1]] }
			low, lowErr := strconv.ParseUint(group(2), 10, 63)
			high, highErr := strconv.ParseUint(group(3), 10, 63)
			if lowErr != nil || highErr != nil || low > high {
				return fmt.Errorf("%s in %s is not a range", group(0), strings.ToUpper(command[0]))
			}
			from, width := at+match[0]-removed, len(group(3))
			b.holes = append(b.holes, hole{from, from + width, low, high - low + 1, sources[group(1)], len(b.ends)})
			removed += len(group(0)) - width
		}
		at += len(args[i]) + len("\r\n")
	}
	b.ends = append(b.ends, len(b.wire))
	return nil
}

// private returns batches that one connection can patch. Those with nothing to patch stay shared.
func private(batches []batch) []batch {
	batches = slices.Clone(batches)
	for i := range batches {
		if len(batches[i].holes) > 0 {
			batches[i].wire = slices.Clone(batches[i].wire)
		}
	}
	return batches
}

// numbers fills holes for one connection.
type numbers struct {
	rng  rand.PCG
	last uint64
}

// fill patches a batch whose first request has the given number.
func (n *numbers) fill(b *batch, first int64) {
	for i := range b.holes {
		h := &b.holes[i]
		switch h.source {
		case random:
			offset, _ := bits.Mul64(n.rng.Uint64(), h.span)
			n.last = h.low + offset
		case zipf:
			// A uniform exponent gives the k-th number a share of about 1/k.
			uniform := float64(n.rng.Uint64()>>11) / (1 << 53)
			n.last = h.low + min(uint64(math.Pow(float64(h.span+1), uniform))-1, h.span-1)
		case sequence:
			n.last = h.low + (uint64(first)+uint64(h.request))%h.span
		}
		putDigits(b.wire[h.start:h.end], n.last)
	}
}

var fourDigits = func() (table [10000][4]byte) {
	for i := range table {
		table[i] = [4]byte{'0' + byte(i/1000), '0' + byte(i/100%10), '0' + byte(i/10%10), '0' + byte(i%10)}
	}
	return table
}()

func putDigits(dst []byte, n uint64) {
	for ; len(dst) >= 4; dst, n = dst[:len(dst)-4], n/10000 {
		*(*[4]byte)(dst[len(dst)-4:]) = fourDigits[n%10000]
	}
	for i := len(dst) - 1; i >= 0; i, n = i-1, n/10 {
		dst[i] = '0' + byte(n%10)
	}
}
