package statscmd

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/resp"
	"redkite.dev/redkite/server/stats"
	"redkite.dev/redkite/server/words"
)

func latency() command.Spec {
	const flags, tips = overseer | command.NoScript, "nondeterministic_output " + everyNode + " response_policy:special"
	return command.Spec{Name: "latency", Arity: -2, Summary: "Shows delays and how long commands take.", Subcommands: []command.Spec{
		{Name: "latest", Arity: 2, Flags: flags, Run: latest, Tips: tips, Summary: "Returns each event's latest and worst spike."},
		{Name: "history", Arity: 3, Flags: flags, Run: history, Tips: tips, Syntax: "event", Summary: "Returns an event's spikes."},
		{Name: "graph", Arity: 3, Flags: flags, Run: graph, Tips: tips, Syntax: "event", Summary: "Draws an event's spikes."},
		{Name: "doctor", Arity: 2, Flags: flags, Run: diagnoseLatency, Tips: tips, Summary: "Sums the spikes up for people."},
		{Name: "histogram", Arity: -2, Flags: flags | command.Exclusive, Run: histograms, Tips: tips,
			Syntax: "[command [command ...]]", Summary: "Returns how many calls took at most each power of two of microseconds."},
		{Name: "reset", Arity: -2, Flags: flags, Tips: everyNode + " response_policy:agg_sum", Syntax: "[event [event ...]]",
			Summary: "Forgets some events, or all.", Run: func(c *command.Call) error {
				c.Reply.Int(c.Engine().Latency.Reset(words.Strings(c.Args[2:])...))
				return nil
			}},
	}}
}

func writeSpike(w *resp.Writer, spike stats.Spike) {
	w.Int64(spike.Second)
	w.Int64(spike.Elapsed.Milliseconds())
}

func latest(c *command.Call) error {
	events := c.Engine().Latency.Events()
	c.Reply.Array(len(events))
	for _, name := range slices.Sorted(maps.Keys(events)) {
		series := events[name]
		c.Reply.Array(4)
		c.Reply.Text(name)
		writeSpike(c.Reply, series.Spikes[len(series.Spikes)-1])
		c.Reply.Int64(series.Worst.Milliseconds())
	}
	return nil
}

func history(c *command.Call) error {
	spikes := c.Engine().Latency.Events()[string(c.Args[2])].Spikes
	c.Reply.Array(len(spikes))
	for _, spike := range spikes {
		c.Reply.Array(2)
		writeSpike(c.Reply, spike)
	}
	return nil
}

func graph(c *command.Call) error {
	const width = 60
	series, known := c.Engine().Latency.Events()[string(c.Args[2])]
	if !known {
		return resp.Errorf("ERR No samples available for event '%s'", command.Excerpt(c.Args[2], math.MaxInt))
	}
	byLength := func(a, b stats.Spike) int { return cmp.Compare(a.Elapsed, b.Elapsed) }
	high, low := slices.MaxFunc(series.Spikes, byLength).Elapsed, slices.MinFunc(series.Spikes, byLength).Elapsed
	text := fmt.Appendf(nil, "%s - high %d ms, low %d ms (all time high %d ms)\n", c.Args[2], high.Milliseconds(), low.Milliseconds(), series.Worst.Milliseconds())
	for _, spike := range series.Spikes {
		bar := slices.Repeat([]byte{'#'}, int(1+(width-1)*spike.Elapsed/high))
		text = fmt.Appendf(text, "%6d s ago %6d ms %s\n", time.Now().Unix()-spike.Second, spike.Elapsed.Milliseconds(), bar)
	}
	c.Reply.Verbatim("txt", text)
	return nil
}

func diagnoseLatency(c *command.Call) error {
	events := c.Engine().Latency.Events()
	var text []byte
	for _, name := range slices.Sorted(maps.Keys(events)) {
		series := events[name]
		var total time.Duration
		for _, spike := range series.Spikes {
			total += spike.Elapsed
		}
		text = fmt.Appendf(text, "%s: %d latency spikes (average %d ms). Worst all time event %d ms.\n",
			name, len(series.Spikes), total.Milliseconds()/int64(len(series.Spikes)), series.Worst.Milliseconds())
	}
	switch {
	case len(events) > 0:
		text = append(text, "SLOWLOG GET names the slow commands.\n"...)
	case c.Tx.Settings.LatencyMonitorThreshold == 0:
		text = []byte("Latency monitoring is disabled. Set latency-monitor-threshold to turn it on.\n")
	default:
		text = []byte("No latency spike has reached latency-monitor-threshold.\n")
	}
	c.Reply.Verbatim("txt", text)
	return nil
}

func histograms(c *command.Call) error {
	table, totals := c.Engine().Table, c.Engine().CommandStats(c.Tx)
	specs := table.All()
	if len(c.Args) > 2 {
		specs = nil
		for _, name := range c.Args[2:] {
			if spec := table.Find(name); spec != nil {
				specs = append(specs, table.All()[spec.ID:][:1+len(spec.Subcommands)]...)
			}
		}
	}
	commands, count := c.Reply.Defer(resp.Map), 0
	for _, spec := range specs {
		if h := totals[spec.ID].Latencies; h != nil {
			count++
			c.Reply.Text(spec.Name)
			writeHistogram(c.Reply, h)
		}
	}
	c.Reply.End(commands, count)
	return nil
}

func writeHistogram(w *resp.Writer, h *stats.Histogram) {
	w.Map(2)
	w.IntField("calls", h.Count())
	w.Text("histogram_usec")
	buckets, count := w.Defer(resp.Map), 0
	for bound, seen := 1024*time.Nanosecond, int64(0); seen < h.Count(); bound *= 2 {
		if within := h.AtMost(bound); within > seen {
			count, seen = count+1, within
			w.Int64(bound.Microseconds())
			w.Int64(within)
		}
	}
	w.End(buckets, count)
}
