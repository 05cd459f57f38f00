package main

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"redkite.dev/redkite/test/servers"
)

func measured(f figure, runs ...[]float64) *result {
	r := &result{figure: f, samples: make([][]sample, 3)}
	for server, values := range runs {
		for _, v := range values {
			r.samples[server] = append(r.samples[server], sample{value: v})
		}
	}
	return r
}

func TestTable(t *testing.T) {
	one := func(v float64) []float64 { return []float64{v} }
	got := table([]*result{
		measured(figure{name: "a", unit: "ns", target: times(2)}, []float64{100, 110, 900}, []float64{500, 500, 500}, []float64{210, 210, 210}),
		measured(figure{name: "b", unit: "MB", target: atMost(0.75)}, one(70), one(100), one(200)),
		measured(figure{name: "c", unit: "ns", target: notSlower, family: "f"}, []float64{90, 120}, []float64{100, 100}, []float64{200, 200}),
		measured(figure{name: "d", unit: "ns", target: notSlower, family: "f"}, one(10), one(60), one(50)),
		measured(figure{name: "e", unit: "MB", target: atMost(2).of("b", "b")}, one(210)),
		measured(figure{name: "g", unit: "ms", target: under(20, "ms")}, one(5), one(1), one(1)),
		{figure: figure{name: "h", target: faster}, samples: make([][]sample, 3), failed: true},
	})
	want := `|  | Redkite | Redis | Valkey | Ratio | Noise | Target |  |
|---|--:|--:|--:|--:|--:|---|---|
| a | 110 ns | 500 ns | 210 ns | 1.91x | ±49% | ≥ 2x | **missed** |
| b | 70.0 MB | 100 MB | 200 MB | 0.70x |  | ≤ 0.75x | met |
| c | 105 ns | 100 ns | 200 ns | 0.95x | ±14% | ≥ 1x within noise | met |
| d | 10.0 ns | 60.0 ns | 50.0 ns | 5.00x |  | ≥ 1x within noise | met |
| **f: geometric mean of 2** |  |  |  | 2.18x |  | ≥ 2x | met |
| e | 210 MB |  |  | 3.00x |  | ≤ 2x b | **missed** |
| g | 5.00 ms | 1.00 ms | 1.00 ms |  |  | < 20 ms | met |
| h |  |  |  |  |  | > 1x | **failed** |
`
	if got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestRowsMeasureRedis(t *testing.T) {
	allowed, err := procField("/proc/self/status", "Cpus_allowed_list")
	if err != nil {
		t.Fatal(err)
	}
	s := settings{programs: []servers.Program{servers.Redis}, serverCPU: allowed, loadCPU: allowed, runs: 1, shrink: 1000}
	var suites []suite
	for _, section := range choose(s.sections(), regexp.MustCompile(`core/strings/(GET|Resident)|types/.*key$|data/aof`)) {
		suites = append(suites, section.suites...)
	}
	for _, suite := range suites {
		results, err := s.runSuite(suite)
		if err != nil || len(results) == 0 {
			t.Fatalf("%s: %d results, error %v", suite.name, len(results), err)
		}
		for _, r := range results {
			if r.values(0)[0] <= 0 {
				t.Errorf("%s: measured %v", r.name, r.values(0))
			}
		}
	}
	_, err = s.runSuite(suite{rows: []row{speed("misses", faster, pipelined("GET none"))}})
	if err == nil || !strings.Contains(err.Error(), "null replies") {
		t.Errorf("got %v, want a row of misses refused", err)
	}
}

func TestBriefRowsShareALineAndABar(t *testing.T) {
	brief := func(name string, ours float64, peers ...[]float64) *result {
		return measured(figure{name: name, unit: "ns", target: notSlower, family: "f", brief: true}, append([][]float64{{ours}}, peers...)...)
	}
	results := []*result{
		measured(figure{name: "GET, no pipeline", target: faster}, []float64{100}, []float64{110}, []float64{120}),
		brief("A", 100, []float64{800}, nil), brief("B", 100, []float64{50}, []float64{60}), brief("C", 100, nil, nil),
	}
	if got, want := report(results, false), "| f | 2.00x | A 8.00, **B 0.50**, C 100 ns |"; !strings.Contains(got, want) {
		t.Errorf("got\n%swant the line %s", got, want)
	}
	if got := fmt.Sprintf("%.2v", bars(results)); got != "[{Ev 2} {GE 1.1}]" {
		t.Errorf("the bars are %s", got)
	}
}
