// Package info assembles the report that INFO prints and that the metrics are drawn from.
// Each part of the server adds its own fields to the sections.
package info

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/numeric"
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

// Section takes the fields of one part of a report.
type Section struct{ text []byte }

var oneLine = strings.NewReplacer("\r", " ", "\n", " ")

func (s *Section) begin(name string) []byte { return append(append(s.text, name...), ':') }
func (s *Section) end(text []byte)          { s.text = append(text, '\r', '\n') }

// Text adds a field.
func (s *Section) Text(name, value string) { s.end(append(s.begin(name), oneLine.Replace(value)...)) }

// Textf adds a formatted field.
func (s *Section) Textf(name, format string, args ...any) { s.Text(name, fmt.Sprintf(format, args...)) }

// Int64 adds a number.
func (s *Section) Int64(name string, n int64) { s.end(numeric.AppendInt(s.begin(name), n)) }

// Int adds a number.
func (s *Section) Int(name string, n int) { s.Int64(name, int64(n)) }

// Decimal adds a number with so many places, and its unit.
func (s *Section) Decimal(name string, f float64, places int, unit string) {
	s.end(append(strconv.AppendFloat(s.begin(name), f, 'f', places, 64), unit...))
}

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
	s.Decimal(name+"_human", size, min(unit, 1)*2, "BKMGTP"[unit:unit+1])
}

// Registry has the sources of each section. It is filled before the server starts.
type Registry struct {
	sources map[Title][]func(*keyspace.Tx, *Section)
	resets  []func()
	shown   []Title
	section Section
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

// Report returns the text of the sections that INFO's arguments name. The Tx has to be exclusive, and
// the text lasts until the next call.
func (r *Registry) Report(tx *keyspace.Tx, names ...string) []byte {
	named := func(name string) bool {
		return slices.ContainsFunc(names, func(given string) bool { return len(given) == len(name) && strings.EqualFold(given, name) })
	}
	shown := titles
	if r.shown != nil {
		shown = r.shown
	}
	usual, all := len(names) == 0 || named("default"), named("all") || named("everything")
	s := &r.section
	s.text = s.text[:0]
	for _, title := range shown {
		if all || usual && title != Commandstats && title != Latencystats || named(string(title)) {
			if len(s.text) > 0 {
				s.end(s.text)
			}
			s.end(append(append(s.text, "# "...), title...))
			for _, fill := range r.sources[title] {
				fill(tx, s)
			}
		}
	}
	return s.text
}

// Fields returns the values in a report, by name.
func Fields(report []byte) map[string]string {
	fields := map[string]string{}
	for line := range strings.SplitSeq(string(report), "\r\n") {
		if name, value, isField := strings.Cut(line, ":"); isField {
			fields[name] = value
		}
	}
	return fields
}
