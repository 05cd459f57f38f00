package config

import (
	"fmt"
	"io/fs"
	"net/netip"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// This file has the syntaxes that only one or two settings use.

func fileName(setting, kind string) syntax[string] {
	return text.describedAs("name without a directory").unless(
		func(s string) bool { return strings.ContainsAny(s, `/\`) },
		refusal(setting+" can't be a path, just a "+kind))
}

func isEmpty(s string) bool { return s == "" }

// directory is relative to the one before it, as after a chdir.
var directory = syntax[string]{
	values: "path",
	format: text.format,
	parse: func(present string, args []string) (string, error) {
		switch {
		case args[0] == "":
			return "", refusal("No such file or directory")
		case filepath.IsAbs(args[0]):
			return filepath.Clean(args[0]), nil
		}
		return filepath.Abs(filepath.Join(present, args[0]))
	},
}

func hasOtherThan(punctuation string) func(string) bool {
	return func(s string) bool {
		return strings.ContainsFunc(s, func(r rune) bool {
			alphanumeric := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
			return !alphanumeric && !strings.ContainsRune(punctuation, r)
		})
	}
}

const errHostname = refusal("Hostnames may only contain alphanumeric characters, hyphens or dots")

var hostname = text.describedAs("host name").
	unless(func(s string) bool { return len(s) >= 256 }, "Hostnames must be less than 256 characters").
	unless(hasOtherThan("-."), errHostname)

var announcedIP = text.describedAs("address").
	unless(func(s string) bool { return len(s) >= 46 }, "Hostnames for cluster-announce-ip must be less than 46 characters").
	unless(func(s string) bool {
		_, err := netip.ParseAddr(s)
		return err != nil && hasOtherThan("-.")(s)
	}, errHostname)

var permissions = scalar("octal, 0 to 777", func(s string) (fs.FileMode, error) {
	n, err := strconv.ParseInt(s, 8, 64)
	if err != nil {
		return 0, refusal("argument couldn't be parsed as an octal number")
	}
	if n < 0 || n > 0o777 {
		return 0, refusal("argument must be between 0 and 777 inclusive")
	}
	return fs.FileMode(n), nil
}, func(mode fs.FileMode) string { return strconv.FormatUint(uint64(mode), 8) })

var sizeOrPercent = scalar("size, or percentage of `maxmemory`", func(s string) (SizeOrPercent, error) {
	if n, err := parseSize(s); err == nil {
		return SizeOrPercent(n), nil
	}
	n, err := parseInteger(strings.TrimSuffix(s, "%"))
	switch {
	case err != nil || n < 0:
		return 0, refusal("argument must be a memory or percent value")
	case n > 100:
		return 0, refusal("percentage argument must be less or equal to 100")
	}
	return SizeOrPercent(-n), nil
}, func(v SizeOrPercent) string {
	if v < 0 {
		return fmt.Sprintf("%d%%", -v)
	}
	return fmt.Sprint(int64(v))
})

var events = scalar("letters of `A"+eventLetters+"`", func(s string) (set Events, err error) {
	for _, letter := range s {
		if i := strings.IndexRune(eventLetters, letter); i >= 0 {
			set |= 1 << i
		} else if letter == 'A' {
			set |= EventAll
		} else {
			return 0, refusal("Invalid event class character. Use 'Ag$lshzxeKEtmdnocaSTIV'.")
		}
	}
	return set, nil
}, Events.String)

// String spells e as Redis does, which leaves out n, o and c beside an A.
func (e Events) String() string {
	if e&EventAll == EventAll {
		e &^= EventNew | EventOverwritten | EventTypeChanged
	}
	return e.letters()
}

func (e Events) letters() string {
	var letters []byte
	if e&EventAll == EventAll {
		letters, e = append(letters, 'A'), e&^EventAll
	}
	for i := range len(eventLetters) {
		if e&(1<<i) != 0 {
			letters = append(letters, eventLetters[i])
		}
	}
	return string(letters)
}

// listOf is a list whose elements each take width words.
func listOf[T any](values string, width int, uneven refusal, parse func([]string) (T, error), format func(T) string) syntax[[]T] {
	return syntax[[]T]{
		values: values,
		list:   true,
		parse: func(_ []T, args []string) (list []T, err error) {
			if len(args)%width != 0 {
				return nil, uneven
			}
			for ; len(args) > 0; args = args[width:] {
				element, err := parse(args[:width])
				if err != nil {
					return nil, err
				}
				list = append(list, element)
			}
			return list, nil
		},
		format: func(list []T) string {
			texts := make([]string, len(list))
			for i, element := range list {
				texts[i] = format(element)
			}
			return strings.Join(texts, " ")
		},
	}
}

var addresses = listOf("up to 16 addresses", 1, "", func(args []string) (string, error) {
	if args[0] == "" || strings.Contains(args[0], " ") {
		return "", refusal("Invalid bind address.")
	}
	return args[0], nil
}, text.format).unless(func(list []string) bool { return len(list) > 16 }, "Too many bind addresses specified.")

const errSave = refusal("Invalid save parameters")

var saveRules = listOf("pairs of seconds and changes", 2, errSave, func(args []string) (SaveRule, error) {
	seconds, err1 := strconv.ParseInt(args[0], 10, 64)
	changes, err2 := strconv.ParseInt(args[1], 10, 64)
	if err1 != nil || err2 != nil || seconds < 1 || changes < 0 {
		return SaveRule{}, errSave
	}
	return SaveRule{After: durationOf(seconds, time.Second), Changes: changes}, nil
}, func(r SaveRule) string { return fmt.Sprintf("%d %d", r.After/time.Second, r.Changes) })

var percentiles = listOf("numbers, 0 to 100", 1, "", func(args []string) (float64, error) {
	p, err := strconv.ParseFloat(args[0], 64)
	switch {
	case err != nil || p != p:
		return 0, refusal("Invalid latency-tracking-info-percentiles parameters")
	case p < 0 || p > 100:
		return 0, refusal("latency-tracking-info-percentiles parameters should sit between [0.0,100.0]")
	}
	return p, nil
}, func(p float64) string {
	return strings.TrimSuffix(strings.TrimRight(strconv.FormatFloat(p, 'f', 6, 64), "0"), ".")
})

var oomScores = listOf("three integers", 1, "", func(args []string) (int, error) {
	n, err := strconv.Atoi(args[0])
	if err != nil || n < -2000 || n > 2000 {
		return 0, refusal("Invalid oom-score-adj-values, elements must be between -2000 and 2000.")
	}
	return n, nil
}, strconv.Itoa).unless(func(list []int) bool { return len(list) != 3 }, errArgumentCount)

var outputBufferLimits = syntax[OutputBufferLimits]{
	values: "groups of class, hard size, soft size and seconds",
	list:   true,
	parse: func(limits OutputBufferLimits, args []string) (OutputBufferLimits, error) {
		if len(args)%4 != 0 {
			return limits, refusal("Wrong number of arguments in buffer limit configuration.")
		}
		classes := map[string]*OutputBufferLimit{
			"normal": &limits.Normal, "slave": &limits.Replica, "replica": &limits.Replica, "pubsub": &limits.PubSub,
		}
		for ; len(args) > 0; args = args[4:] {
			class := classes[strings.ToLower(args[0])]
			if class == nil {
				return limits, refusal("Invalid client class specified in buffer limit configuration.")
			}
			hard, err1 := parseSize(args[1])
			soft, err2 := parseSize(args[2])
			seconds, err3 := strconv.ParseInt(args[3], 10, 64)
			if err1 != nil || err2 != nil || err3 != nil || seconds < 0 {
				return limits, refusal("Error in hard, soft or soft_seconds setting in buffer limit configuration.")
			}
			*class = OutputBufferLimit{Hard: hard, Soft: soft, SoftFor: durationOf(seconds, time.Second)}
		}
		return limits, nil
	},
	format: func(limits OutputBufferLimits) string {
		spell := func(l OutputBufferLimit) string {
			return fmt.Sprintf("%d %d %d", l.Hard, l.Soft, l.SoftFor/time.Second)
		}
		return "normal " + spell(limits.Normal) + " slave " + spell(limits.Replica) + " pubsub " + spell(limits.PubSub)
	},
}

var primaryAddress = syntax[Address]{
	values: "host and port, or `no one`",
	list:   true,
	parse: func(_ Address, args []string) (Address, error) {
		if len(args) == 0 || strings.EqualFold(strings.Join(args, " "), "no one") {
			return Address{}, nil
		}
		if len(args) != 2 {
			return Address{}, errArgumentCount
		}
		if args[0] == "" || strings.Contains(args[0], " ") {
			return Address{}, refusal("Invalid master host")
		}
		port, err := strconv.ParseUint(args[1], 10, 16)
		if err != nil {
			return Address{}, refusal("Invalid master port")
		}
		return Address{Host: args[0], Port: int(port)}, nil
	},
	format: func(a Address) string {
		if a.Host == "" {
			return ""
		}
		return fmt.Sprintf("%s %d", a.Host, a.Port)
	},
}
