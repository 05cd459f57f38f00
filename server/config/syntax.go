package config

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// syntax reads and writes the values of one type. Its errors are Redis's texts.
type syntax[T any] struct {
	values string // for the reference
	list   bool   // takes any number of words, not exactly one
	// parse gets the present value too, since some settings change only a part of it.
	parse  func(present T, args []string) (T, error)
	format func(T) string
}

// refusal is an error in Redis's words, which follow no one style.
type refusal string

func (r refusal) Error() string { return string(r) }

const (
	errArgumentCount = refusal("wrong number of arguments")
	errNotInteger    = refusal("argument couldn't be parsed into an integer")
	errNotSize       = refusal("argument must be a memory value")

	maxInt32 = math.MaxInt32
	maxInt64 = math.MaxInt64
)

func scalar[T any](values string, parse func(string) (T, error), format func(T) string) syntax[T] {
	return syntax[T]{values: values, format: format, parse: func(_ T, args []string) (T, error) { return parse(args[0]) }}
}

// then returns x with a further step that checks or adjusts each parsed value.
func (x syntax[T]) then(step func(T) (T, error)) syntax[T] {
	parse := x.parse
	x.parse = func(present T, args []string) (T, error) {
		v, err := parse(present, args)
		if err != nil {
			return v, err
		}
		return step(v)
	}
	return x
}

// unless returns x refusing the values for which bad holds.
func (x syntax[T]) unless(bad func(T) bool, reason refusal) syntax[T] {
	return x.then(func(v T) (T, error) {
		if bad(v) {
			return v, reason
		}
		return v, nil
	})
}

func (x syntax[T]) describedAs(values string) syntax[T] {
	x.values = values
	return x
}

var text = scalar("text", func(s string) (string, error) { return s, nil }, func(s string) string { return s })

var boolean = scalar("yes, no", func(s string) (bool, error) {
	if strings.EqualFold(s, "yes") || strings.EqualFold(s, "no") {
		return len(s) == len("yes"), nil
	}
	return false, errors.New("argument must be 'yes' or 'no'")
}, func(b bool) string {
	if b {
		return "yes"
	}
	return "no"
})

func lookUpChoice(names []string, s string) (int, error) {
	i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, s) })
	if i < 0 {
		return 0, errors.New("argument(s) must be one of the following: " + strings.Join(names, ", "))
	}
	return i, nil
}

// choice is an enumeration whose constants are in the order of names.
func choice[T ~uint8](names ...string) syntax[T] {
	return scalar(strings.Join(names, ", "), func(s string) (T, error) {
		i, err := lookUpChoice(names, s)
		return T(i), err
	}, func(v T) string { return names[v] })
}

// flags is a set with a bit for each of names; the empty set is spelt none.
func flags[T ~uint8](none string, names ...string) syntax[T] {
	all := append([]string{none}, names...)
	return syntax[T]{
		values: "any of " + strings.Join(all, ", "),
		list:   true,
		parse: func(_ T, args []string) (set T, err error) {
			if len(args) == 0 {
				args = []string{""}
			}
			for _, arg := range args {
				i, err := lookUpChoice(all, arg)
				if err != nil {
					return 0, err
				}
				set |= 1 << i >> 1
			}
			return set, nil
		},
		format: func(set T) string {
			if set == 0 {
				return none
			}
			var present []string
			for i, name := range names {
				if set&(1<<i) != 0 {
					present = append(present, name)
				}
			}
			return strings.Join(present, " ")
		},
	}
}

// parseInteger takes only the shortest spelling of a number.
func parseInteger(s string) (int64, error) {
	n, err := strconv.ParseInt(s, 10, 64)
	if err != nil || strconv.FormatInt(n, 10) != s {
		return 0, errNotInteger
	}
	return n, nil
}

var sizeUnits = map[string]int64{"": 1, "b": 1, "k": 1e3, "kb": 1 << 10, "m": 1e6, "mb": 1 << 20, "g": 1e9, "gb": 1 << 30}

// parseSize reads digits and a unit. What 63 bits cannot hold becomes the largest size.
func parseSize(s string) (int64, error) {
	suffix := strings.TrimLeft(s, "0123456789")
	unit, ok := sizeUnits[strings.ToLower(suffix)]
	if !ok {
		return 0, errNotSize
	}
	n, _ := strconv.ParseInt("0"+s[:len(s)-len(suffix)], 10, 64) // fails only by saturating
	if n > maxInt64/unit {
		return maxInt64, nil
	}
	return n * unit, nil
}

func bounded[T int | int64](noun string, parse func(string) (int64, error), low, high int64) syntax[T] {
	values := fmt.Sprintf("%s, %d to %d", noun, low, high)
	if high >= maxInt32 {
		values = fmt.Sprintf("%s from %d", noun, low)
	}
	return scalar(values, func(s string) (T, error) {
		n, err := parse(s)
		if err == nil && (n < low || n > high) {
			err = fmt.Errorf("argument must be between %d and %d inclusive", low, high)
		}
		return T(n), err
	}, func(n T) string { return strconv.FormatInt(int64(n), 10) })
}

func integer(low, high int64) syntax[int] { return bounded[int]("integer", parseInteger, low, high) }

func size(low, high int64) syntax[int64] { return bounded[int64]("size", parseSize, low, high) }

var unitNames = map[time.Duration]string{
	time.Microsecond: "microseconds", time.Millisecond: "milliseconds", time.Second: "seconds", time.Minute: "minutes",
}

// durationOf stops at the 292 years that a Duration holds.
func durationOf(n int64, unit time.Duration) time.Duration {
	return min(time.Duration(n), maxInt64/unit) * unit
}

func duration(unit time.Duration, low, high int64) syntax[time.Duration] {
	count := bounded[int64](unitNames[unit], parseInteger, low, high)
	return scalar(count.values, func(s string) (time.Duration, error) {
		n, err := count.parse(0, []string{s})
		return durationOf(n, unit), err
	}, func(d time.Duration) string { return count.format(int64(d / unit)) })
}
