// Package info assembles the report that INFO prints and that the metrics are drawn from.
// Each part of the server adds its own fields to the sections.
package info

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"redkite.dev/redkite/server/keyspace"
)

// Title names a section.
type Title string

// The sections.
const (
	Server       Title = "Server"
	Clients      Title = "Clients"
	Memory       Title = "Memory"
	Persistence  Title = "Persistence"
	Stats        Title = "Stats"
	Replication  Title = "Replication"
	CPU          Title = "CPU"
	Hotkeys      Title = "Hotkeys"
	Modules      Title = "Modules"
	Commandstats Title = "Commandstats"
	Errorstats   Title = "Errorstats"
	Latencystats Title = "Latencystats"
	Cluster      Title = "Cluster"
	Keyspace     Title = "Keyspace"
	Sentinel     Title = "Sentinel"
)

var titles = []Title{
	Server, Clients, Memory, Persistence, Stats, Replication, CPU, Hotkeys, Modules, Commandstats, Errorstats, Latencystats, Cluster, Keyspace,
}

// Field is one line of a section.
type Field struct{ Name, Value string }

// Section is a title and its fields.
type Section struct {
	Title  Title
	Fields []Field
}

var oneLine = strings.NewReplacer("\r", " ", "\n", " ")

// Text adds a field.
func (s *Section) Text(name, value string) {
	s.Fields = append(s.Fields, Field{name, oneLine.Replace(value)})
}

// Textf adds a formatted field.
func (s *Section) Textf(name, format string, args ...any) { s.Text(name, fmt.Sprintf(format, args...)) }

// Int64 adds a number.
func (s *Section) Int64(name string, n int64) {
	s.Fields = append(s.Fields, Field{name, strconv.FormatInt(n, 10)})
}

// Int adds a number.
func (s *Section) Int(name string, n int) { s.Int64(name, int64(n)) }

// Flag adds 1 or 0.
func (s *Section) Flag(name string, set bool) {
	if set {
		s.Int(name, 1)
	} else {
		s.Int(name, 0)
	}
}

// Size adds a number of bytes, and the same for people as NAME_human.
func (s *Section) Size(name string, bytes int64) {
	s.Int64(name, bytes)
	size, unit := float64(bytes), 0
	for ; size >= 1024 && unit < 5; unit++ {
		size /= 1024
	}
	s.Textf(name+"_human", "%.*f%c", min(unit, 1)*2, size, "BKMGTP"[unit])
}

// Registry has the sources of each section. It is filled before the server starts.
type Registry struct {
	sources map[Title][]func(*keyspace.Tx, *Section)
	resets  []func()
	shown   []Title
	sizes   map[Title]int // how many fields each section last had
}

// Show replaces a data server's sections with others.
func (r *Registry) Show(titles ...Title) { r.shown = titles }

// Add has fill called, with an exclusive Tx, whenever a section is reported.
func (r *Registry) Add(title Title, fill func(*keyspace.Tx, *Section)) {
	if r.sources == nil {
		r.sources = map[Title][]func(*keyspace.Tx, *Section){}
	}
	r.sources[title] = append(r.sources[title], fill)
}

// OnReset has reset called by CONFIG RESETSTAT, under the exclusive lock.
func (r *Registry) OnReset(reset func()) { r.resets = append(r.resets, reset) }

// Reset zeroes the counters. The Tx has to be exclusive.
func (r *Registry) Reset(tx *keyspace.Tx) {
	tx.ResetStats()
	for _, reset := range r.resets {
		reset()
	}
}

// Report returns the sections that INFO's arguments name. The Tx has to be exclusive.
func (r *Registry) Report(tx *keyspace.Tx, names ...string) []Section {
	named := func(name string) bool {
		return slices.ContainsFunc(names, func(given string) bool { return strings.EqualFold(given, name) })
	}
	if r.sizes == nil {
		r.sizes = map[Title]int{}
	}
	var report []Section
	shown := titles
	if r.shown != nil {
		shown = r.shown
	}
	for _, title := range shown {
		byDefault := title != Commandstats && title != Latencystats && (len(names) == 0 || named("default"))
		if byDefault || named(string(title)) || named("all") || named("everything") {
			report = append(report, Section{Title: title, Fields: make([]Field, 0, r.sizes[title])})
			section := &report[len(report)-1]
			for _, fill := range r.sources[title] {
				fill(tx, section)
			}
			r.sizes[title] = len(section.Fields)
		}
	}
	return report
}

// Format returns a report as INFO's text.
func Format(report []Section) []byte {
	const usualLine = 32
	lines := 0
	for _, section := range report {
		lines += 1 + len(section.Fields)
	}
	text := make([]byte, 0, lines*usualLine)
	for i, section := range report {
		if i > 0 {
			text = append(text, "\r\n"...)
		}
		text = append(append(append(text, "# "...), section.Title...), "\r\n"...)
		for _, field := range section.Fields {
			text = append(append(append(append(text, field.Name...), ':'), field.Value...), "\r\n"...)
		}
	}
	return text
}
