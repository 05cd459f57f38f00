package main

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// A target says how to state a figure's ratio, and what it should be.
type target struct {
	text  string
	ratio func(ours, reference float64) float64
	met   func(o outcome) bool
	// reference names another figure of Redkite's to compare with, in place of the better peer.
	reference string
}

type outcome struct{ ours, ratio, noise float64 }

func speedup(ours, reference float64) float64 { return reference / ours }
func share(ours, reference float64) float64   { return ours / reference }

func times(n float64) target {
	return target{text: fmt.Sprintf("≥ %gx", n), ratio: speedup, met: func(o outcome) bool { return o.ratio >= n }}
}

func atMost(n float64) target {
	return target{text: fmt.Sprintf("≤ %gx", n), ratio: share, met: func(o outcome) bool { return o.ratio <= n }}
}

func under(limit float64, unit string) target {
	return target{text: fmt.Sprintf("< %g %s", limit, unit), met: func(o outcome) bool { return o.ours < limit }}
}

func (t target) of(what, figure string) target {
	t.text, t.reference = t.text+" "+what, figure
	return t
}

var (
	faster    = target{text: "> 1x", ratio: speedup, met: func(o outcome) bool { return o.ratio > 1 }}
	smaller   = target{text: "< 1x", ratio: share, met: func(o outcome) bool { return o.ratio < 1 }}
	notSlower = target{text: "≥ 1x within noise", ratio: speedup, met: func(o outcome) bool { return o.ratio*(1+o.noise) >= 1 }}
	// baseline is for a figure that is there for another to refer to.
	baseline = target{}
	// familyMean is the target of the geometric mean of a family's commands.
	familyMean = times(2)
)

// result has a figure's samples for each server, Redkite's first.
type result struct {
	figure
	samples [][]sample
	failed  bool
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]) / 2
}

func columns(samples []sample) (values, rates []float64) {
	for _, s := range samples {
		values, rates = append(values, s.value), append(rates, s.rate)
	}
	return values, rates
}

func (r *result) values(server int) []float64 {
	values, _ := columns(r.samples[server])
	return values
}

// referenceRuns returns the runs that Redkite's are compared with, or nil if they were not measured.
func (r *result) referenceRuns(all []*result) []float64 {
	if r.target.reference != "" {
		at := slices.IndexFunc(all, func(other *result) bool { return other.name == r.target.reference && !other.failed })
		if at < 0 {
			return nil
		}
		return all[at].values(0)
	}
	var best []float64
	for peer := 1; peer < len(r.samples); peer++ {
		if runs := r.values(peer); len(runs) > 0 && (best == nil || median(runs) < median(best)) {
			best = runs
		}
	}
	return best
}

// spread is half the range of the values as a share of their median. From five values on, the two extremes are left out.
func spread(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	if len(sorted) >= 5 {
		sorted = sorted[1 : len(sorted)-1]
	}
	if sorted[0] == sorted[len(sorted)-1] { // which may be zero
		return 0
	}
	return (sorted[len(sorted)-1] - sorted[0]) / 2 / math.Abs(median(values))
}

// judge returns false if the figure that the target refers to is missing.
func (r *result) judge(all []*result) (outcome, bool) {
	ours := r.values(0)
	o := outcome{ours: median(ours), noise: spread(ours)}
	if r.target.ratio == nil {
		return o, true
	}
	reference := r.referenceRuns(all)
	if reference == nil {
		return o, false
	}
	o.ratio = r.target.ratio(o.ours, median(reference))
	ratios := make([]float64, min(len(ours), len(reference)))
	for run := range ratios {
		ratios[run] = r.target.ratio(ours[run], reference[run])
	}
	o.noise = spread(ratios)
	return o, true
}

func number(value float64) string {
	switch size := math.Abs(value); {
	case size >= 100:
		return fmt.Sprintf("%.0f", value)
	case size >= 10:
		return fmt.Sprintf("%.1f", value)
	default:
		return fmt.Sprintf("%.2f", value)
	}
}

func (r *result) cell(server int) string {
	values, rates := columns(r.samples[server])
	if len(values) == 0 {
		return ""
	}
	text := number(median(values)) + " " + r.unit
	switch rate := median(rates); {
	case rate >= 1e6:
		return text + " (" + number(rate/1e6) + "M/s)"
	case rate > 0:
		return text + " (" + number(rate/1e3) + "k/s)"
	}
	return text
}

func verdict(t target, o outcome) string {
	switch {
	case t.met == nil:
		return ""
	case t.met(o):
		return "met"
	}
	return "**missed**"
}

func geometricMean(logRatios []float64) outcome {
	var sum float64
	for _, logRatio := range logRatios {
		sum += logRatio
	}
	return outcome{ratio: math.Exp(sum / float64(len(logRatios)))}
}

// report returns the table of the figures that have a line each, and then that of the brief ones.
func report(results []*result, detail bool) string {
	var full, brief []*result
	for _, r := range results {
		if r.brief && !detail {
			brief = append(brief, r)
		} else {
			full = append(full, r)
		}
	}
	var tables []string
	if len(full) > 0 {
		tables = append(tables, table(full))
	}
	if len(brief) > 0 {
		tables = append(tables, briefTable(brief))
	}
	return strings.Join(tables, "\n")
}

// briefTable gives each family a line, with its losses in bold.
func briefTable(results []*result) string {
	text := "| Family | Mean | Each command |\n|---|--:|---|\n"
	var cells []string
	var own, all []float64
	for i, r := range results {
		if r.failed {
			cells = append(cells, "**"+r.name+" failed**")
		} else if o, known := r.judge(results); !known {
			cells = append(cells, r.name+" "+number(o.ours)+" "+r.unit)
		} else {
			cell := fmt.Sprintf("%s %.2f", r.name, o.ratio)
			if !r.target.met(o) {
				cell = "**" + cell + "**"
			}
			cells, own = append(cells, cell), append(own, math.Log(o.ratio))
		}
		if i+1 == len(results) || results[i+1].family != r.family {
			mean := "no peer"
			if len(own) > 0 {
				mean = fmt.Sprintf("%.2fx", geometricMean(own).ratio)
			}
			text += "| " + r.family + " | " + mean + " | " + strings.Join(cells, ", ") + " |\n"
			all, own, cells = append(all, own...), nil, nil
		}
	}
	mean := geometricMean(all)
	return text + fmt.Sprintf("| **All %d** | %.2fx | %s: %s |\n", len(all), mean.ratio, familyMean.text, verdict(familyMean, mean))
}

func table(results []*result) string {
	var text strings.Builder
	line := func(cells ...string) { text.WriteString("| " + strings.Join(cells, " | ") + " |\n") }
	line("", "Redkite", "Redis", "Valkey", "Ratio", "Noise", "Target", "")
	text.WriteString("|---|--:|--:|--:|--:|--:|---|---|\n")
	var logRatios []float64
	for i, r := range results {
		ratio, noise, status := "", "", "**failed**"
		if !r.failed {
			o, known := r.judge(results)
			if status = "no reference"; known {
				status = verdict(r.target, o)
			}
			if o.ratio != 0 {
				ratio = fmt.Sprintf("%.2fx", o.ratio)
			}
			if len(r.samples[0]) > 1 {
				noise = fmt.Sprintf("±%.0f%%", 100*o.noise)
			}
			if r.family != "" && known {
				logRatios = append(logRatios, math.Log(o.ratio))
			}
		}
		line(r.name, r.cell(0), r.cell(1), r.cell(2), ratio, noise, r.target.text, status)

		if len(logRatios) > 0 && (i+1 == len(results) || results[i+1].family != r.family) {
			mean := geometricMean(logRatios)
			name := fmt.Sprintf("**%s: geometric mean of %d**", r.family, len(logRatios))
			line(name, "", "", "", fmt.Sprintf("%.2fx", mean.ratio), "", familyMean.text, verdict(familyMean, mean))
			logRatios = nil
		}
	}
	return text.String()
}
