package main

import (
	"crypto/sha1" //nolint:gosec // Scripts are named by their SHA-1.
	_ "embed"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"redkite.dev/redkite/load"
)

//go:embed commands.txt
var commandsText string

// A family is a section of commands.txt.
type family struct {
	name         string
	fill, timing []string
}

func families() []family {
	var all []family
	for line := range strings.Lines(commandsText) {
		line = strings.TrimSpace(line)
		switch fill, fills := strings.CutPrefix(line, "fill "); {
		case line == "" || line[0] == '#':
		case line[0] == '[':
			all = append(all, family{name: strings.Trim(line, "[]")})
		case fills:
			all[len(all)-1].fill = append(all[len(all)-1].fill, fill)
		default:
			all[len(all)-1].timing = append(all[len(all)-1].timing, line)
		}
	}
	return all
}

// A scale is a size of data that every workload runs on.
type scale struct {
	name            string
	keys, elements  int64
	value, position string
}

const (
	readField = "return redis.call('HGET', KEYS[1], ARGV[1])"
	library   = "#!lua name=bench\nredis.register_function{function_name='field', flags={'no-writes'}, callback=function(KEYS, ARGV) " + readField + " end}"
)

var (
	eachPattern  = regexp.MustCompile(`EACH\(([^)]*)\)`)
	wordPattern  = regexp.MustCompile(`\b(KEY|SAME|OUT|ELEMENT|INDEX|FIVE|SIZE|VALUE|SHA)\b`)
	sizedPattern = regexp.MustCompile(`\b(KEY|VALUE|PAYLOAD)\b`)
)

// expand fills in a line, with keys drawn from a source: "rand" or "seq".
func (z scale) expand(line, source string) string {
	line = eachPattern.ReplaceAllStringFunc(line, func(each string) string {
		var elements []string
		for i := range z.elements {
			elements = append(elements, strings.ReplaceAll(eachPattern.FindStringSubmatch(each)[1], "%", fmt.Sprintf("%08d", i)))
		}
		return strings.Join(elements, " ")
	})
	words := map[string]string{
		"KEY": "k:" + numbered(source, z.keys), "SAME": "k:" + numbered("last", z.keys), "OUT": "out:" + numbered("rand", z.keys),
		"ELEMENT": fmt.Sprintf("m:{rand:0-%08d}", z.elements-1), "FIVE": "m:00000005", "INDEX": z.position,
		"SIZE": fmt.Sprint(z.elements), "VALUE": z.value, "SHA": fmt.Sprintf("%x", sha1.Sum([]byte(readField))), //nolint:gosec // As above.
	}
	return wordPattern.ReplaceAllStringFunc(line, func(word string) string { return words[word] })
}

// commandSuites time every command, so that none can hide.
func (s settings) commandSuites() []suite {
	small := scale{"small", s.size(50_000), 10, value, "{rand:1-9}"}
	large := scale{"large", s.size(200), 1000, strings.Repeat(value, 1024), "{rand:100-999}"}
	var suites []suite
	for _, f := range families() {
		for _, z := range []scale{small, large} {
			var data []dataset
			for _, line := range f.fill {
				count := z.keys
				if !strings.Contains(line, "KEY") {
					count = 1
				}
				data = append(data, dataset{z.expand(line, "seq"), count})
			}
			var rows []row
			for _, line := range f.timing {
				if z == small || sizedPattern.MatchString(line) {
					rows = append(rows, commandRow(line, z, f.name, data).runs(3))
				}
			}
			suites = append(suites, suite{name: "commands/" + f.name + "/" + z.name, rows: rows})
		}
	}
	return suites
}

// errNoCounterpart leaves a server out of a row.
var errNoCounterpart = errors.New("the server lacks the command")

func commandRow(line string, z scale, familyName string, data []dataset) row {
	line, label, _ := strings.Cut(line, " #")
	var names []string
	for _, args := range splitCommands(line) {
		names = append(names, args[0])
	}
	name := strings.Join(slices.Compact(slices.Clone(names)), "+")
	if label != "" {
		name = strings.TrimSpace(label)
	}
	f := figure{name: name, unit: cpuUnit, target: notSlower, family: familyName + ", " + z.name, brief: true}
	return row{figures: []figure{f}, measure: func(s *subject) ([]sample, error) {
		if known, err := s.call("COMMAND", "INFO", names[0]); err != nil {
			return nil, err
		} else if known.Elems[0].Nil {
			return nil, errNoCounterpart
		} else if err := s.ensure(data...); err != nil {
			return nil, err
		}
		spec := s.spec(traffic{commands: z.expand(line, "rand"), clients: 12, pipeline: 32, duration: 30 * time.Millisecond})
		if err := s.prepare(line, spec.Commands[0]); err != nil {
			return nil, err
		}
		cpu, _, err := s.driveUntil(spec, func(load.Result) error { return nil })
		return []sample{cpu}, err
	}}
}

// prepare gives a server the script or the function that a line calls, and the line its payload.
func (s *subject) prepare(line string, args []string) (err error) {
	switch {
	case strings.Contains(line, "SHA"):
		_, err = s.call("SCRIPT", "LOAD", readField)
	case strings.HasPrefix(line, "FCALL"):
		_, err = s.call("FUNCTION", "LOAD", "REPLACE", library)
	case strings.Contains(line, "PAYLOAD"):
		dump, dumpErr := s.call("DUMP", "k:000000000000")
		args[slices.Index(args, "PAYLOAD")], err = dump.Text, dumpErr
	}
	return err
}
