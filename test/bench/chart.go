package main

import (
	"cmp"
	"fmt"
	"html"
	"math"
	"slices"
	"strings"
)

// charted are the figures that the README's chart shows, beside the mean of the commands group.
var charted = []string{
	"GET, no pipeline", "GET, pipeline 32", "SET, pipeline 32", "SET, appendfsync everysec, pipeline 32",
	"SET with a replica attached, pipeline 32", "MGET of 10 keys, pipeline 32", "HGET, one large key", "ZADD, one large key",
	"XADD, small keys", "Sliding-window limiter script, pipeline 32",
}

type bar struct {
	label string
	ratio float64
}

func bars(results []*result) []bar {
	var shown []bar
	var logRatios []float64
	for _, r := range results {
		if r.failed {
			continue
		}
		switch o, known := r.judge(results); {
		case known && r.brief:
			logRatios = append(logRatios, math.Log(o.ratio))
		case known && slices.Contains(charted, r.name):
			shown = append(shown, bar{r.name, o.ratio})
		}
	}
	if len(logRatios) > 0 {
		shown = append(shown, bar{fmt.Sprintf("Every command (mean of %d loads)", len(logRatios)), geometricMean(logRatios).ratio})
	}
	slices.SortStableFunc(shown, func(a, b bar) int { return cmp.Compare(b.ratio, a.ratio) })
	return shown
}

// chart draws bars of work per core as SVG, with lines where the better peer and the target stand.
func chart(shown []bar) string {
	const left, top, unit, rowHeight = 290, 56, 110, 26
	most := 2.0
	for _, b := range shown {
		most = max(most, b.ratio)
	}
	width, bottom := left+most*unit+60, top+len(shown)*rowHeight
	var svg strings.Builder
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%.0f" height="%d" font-family="sans-serif" font-size="13">`+"\n", width, bottom+12)
	svg.WriteString(`<rect width="100%" height="100%" fill="#fff"/>` + "\n")
	svg.WriteString(`<text x="12" y="22" font-size="15" font-weight="bold">Work per core, against the better of Redis 8.8 and Valkey 9.1</text>` + "\n")
	for i, b := range shown {
		y := top + i*rowHeight
		fmt.Fprintf(&svg, `<text x="%d" y="%d" text-anchor="end">%s</text><rect x="%d" y="%d" width="%.0f" height="18" fill="#b5402a"/><text x="%d" y="%d" fill="#fff">%.2fx</text>`+"\n",
			left-8, y+14, html.EscapeString(b.label), left, y, b.ratio*unit, left+6, y+14, b.ratio)
	}
	for i, label := range []string{"level", "target"} {
		x := left + (i+1)*unit
		fmt.Fprintf(&svg, `<path d="M%d %dV%d" stroke="#333" stroke-dasharray="4 3"/><text x="%d" y="%d" text-anchor="middle">%dx: %s</text>`+"\n",
			x, top-6, bottom, x, top-10, i+1, label)
	}
	return svg.String() + "</svg>\n"
}
