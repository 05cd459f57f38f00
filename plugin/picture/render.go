package picture

import (
	"cmp"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"
	"k8s.io/apimachinery/pkg/util/duration"

	v1 "redkite.dev/redkite/api/v1"
)

const unknown = "-"

var colours = map[Health]string{Healthy: "32", Changing: "34", Degraded: "33", Down: "31", Asleep: "34"}

// Bytes is a size as people read it.
func Bytes(n int64) string { return humanize.IBytes(uint64(max(n, 0))) }

// Count is a number of things, as in "1 key" and "1,500 keys".
func Count(n int64, thing string) string {
	if n != 1 {
		thing += "s"
	}
	return humanize.Comma(n) + " " + thing
}

// Bar draws how much of a whole a part is.
func Bar(part, whole int64, width int) string {
	filled := int(min(max(part, 0)*int64(width)/max(whole, 1), int64(width)))
	return "[" + strings.Repeat("#", filled) + strings.Repeat(".", width-filled) + "]"
}

// Plain keeps others' text from steering a terminal.
func Plain(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

// Text returns the report for people.
func (r *Report) Text(coloured bool) string {
	var text strings.Builder
	paint := func(as Health, words string) string {
		if !coloured {
			return words
		}
		return "\x1b[1;" + colours[as] + "m" + words + "\x1b[0m"
	}
	table := func(rows [][]string) {
		if len(rows) == 0 {
			return
		}
		text.WriteString("\n")
		columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
		for _, row := range rows {
			for i := range row {
				row[i] = Plain(row[i])
			}
			fmt.Fprintln(columns, strings.Join(row, "\t"))
		}
		_ = columns.Flush() // a strings.Builder does not fail
	}
	fmt.Fprintf(&text, "%s/%s is %s\n", r.Namespace, r.Name, paint(r.Health, string(r.Health)))
	table(r.overview())
	table(r.slotRows())
	table(r.memberRows())
	table(r.sentinelRows())
	for _, problem := range r.Problems {
		mark := paint(Degraded, "Warning:")
		if problem.Outage {
			mark = paint(Down, "Outage:")
		}
		fmt.Fprintf(&text, "\n%s %s\n", mark, Plain(problem.What))
		for _, advice := range problem.Advice {
			fmt.Fprintf(&text, "  %s\n", Plain(advice))
		}
	}
	return text.String()
}

func (r *Report) ago(t time.Time) string { return duration.HumanDuration(r.Time.Sub(t)) + " ago" }

func (r *Report) overview() (rows [][]string) {
	add := func(name, format string, args ...any) {
		rows = append(rows, []string{name + ":", fmt.Sprintf(format, args...)})
	}
	add("Mode", "%s, durability %s%s", r.Mode, r.Durability, map[bool]string{true: ", no volumes"}[r.Ephemeral])
	if r.Host != "" {
		add("Address", "%s:6379", r.Host)
	}
	if r.TLS != nil {
		add("TLS", "%s, with a certificate until %s", map[bool]string{true: "required", false: "offered"}[r.TLS.Required], r.TLS.NotAfter.UTC().Format(time.DateOnly))
	}
	if r.Image != "" {
		add("Image", "%s", r.Image)
	}
	var keys, used int64
	known := len(r.Shards) > 0
	for _, s := range r.Shards {
		if primary := s.Member(s.Primary); primary != nil && primary.Figures != nil {
			keys, used = keys+primary.Keys, used+primary.UsedMemory
		} else {
			known = false
		}
	}
	if known {
		add("Data", "%s in %s", Count(keys, "key"), Bytes(used))
	}
	if f := r.LastFailover; f != nil {
		add("Last failover", "%s, from %s to %s (%s)", r.ago(f.Time.Time), cmp.Or(f.From, "no one"), f.To, f.Cause)
	}
	if b := r.LastBackup; b != nil {
		add("Last backup", "%s, %s (%s, %s)", r.ago(b.Time), b.Name, Count(b.Keys, "key"), Bytes(b.Bytes))
	}
	if r.Activity != "" {
		add("Operator", "%s", r.Activity)
	}
	if s := r.Resharding; s != nil {
		add("Resharding", "%s %d of %d slots moved", Bar(int64(s.SlotsMoved), int64(s.SlotsToMove), 20), s.SlotsMoved, s.SlotsToMove)
	}
	for _, m := range r.Moves {
		add("Moving", "%d slots from shard %d to shard %d, %d of %d keys copied", m.Slots, m.From, m.To, m.KeysCopied, m.Keys)
	}
	return rows
}

func (r *Report) slotRows() [][]string {
	if r.Mode != v1.ModeCluster || len(r.Shards) == 0 {
		return nil
	}
	const rangesShown = 6
	rows := [][]string{{"SHARD", "PRIMARY", "SLOTS", "RANGES"}}
	for _, s := range r.Shards {
		ranges := strings.Split(cmp.Or(s.Slots, unknown), ",")
		if len(ranges) > rangesShown {
			ranges = append(ranges[:rangesShown], fmt.Sprintf(" and %d more", len(ranges)-rangesShown))
		}
		rows = append(rows, []string{fmt.Sprint(s.Index), cmp.Or(s.Primary, "none"), fmt.Sprint(s.SlotCount), strings.Join(ranges, ",")})
	}
	return rows
}

func (r *Report) memberRows() [][]string {
	if len(r.Shards) == 0 {
		return nil
	}
	rows := [][]string{{"MEMBER", "ROLE", "STATE", "LAG", "KEYS", "MEMORY", "CLIENTS", "OPS/S", "RESTARTS", "NODE"}}
	for _, s := range r.Shards {
		for _, m := range s.Members {
			lag, keys, memory, clients, ops := unknown, unknown, unknown, unknown, unknown
			if m.LagBytes != nil {
				lag = Bytes(*m.LagBytes)
			}
			if m.Figures != nil {
				keys, memory, clients, ops = humanize.Comma(m.Keys), Bytes(m.UsedMemory), fmt.Sprint(m.Clients), humanize.Comma(m.OpsPerSecond)
				if m.MaxMemory > 0 {
					memory += fmt.Sprintf(" (%d%%)", m.UsedMemory*100/m.MaxMemory)
				}
			}
			rows = append(rows, []string{m.Name, cmp.Or(m.Role, unknown), string(m.State), lag, keys, memory, clients, ops, fmt.Sprint(m.Restarts), cmp.Or(m.Node, unknown)})
		}
	}
	return rows
}

func (r *Report) sentinelRows() (rows [][]string) {
	if len(r.Sentinels) > 0 {
		rows = append(rows, []string{"SENTINEL", "STATE", "RESTARTS", "NODE"})
	}
	for _, s := range r.Sentinels {
		rows = append(rows, []string{s.Name, string(s.State), fmt.Sprint(s.Restarts), cmp.Or(s.Node, unknown)})
	}
	return rows
}
