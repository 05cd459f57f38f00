//go:build e2e

package e2e

import (
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	v1 "redkite.dev/redkite/api/v1"
)

// A scenario is one failure. It runs in modes sentinel and cluster, under writers, and must end sound.
type scenario struct {
	text   string
	labels Labels
	// fields are added to the spec. A scenario with none gets the cluster that the one before has left sound,
	// unless it is fresh, and leaves the spec as it found it.
	fields string
	fresh  bool
	body   func(shop, writers)
}

var (
	scenarios []scenario

	long      = Label("long")
	local     = Label("local")
	longLocal = Label("long", "local")
)

func inGroupModes(s scenario) bool {
	s.fresh = s.fresh || s.fields != ""
	scenarios = append(scenarios, s)
	return true
}

// groupSpec is a small cluster whose members a starved machine does not make seem down. A field of the
// caller's replaces one of the same name.
func groupSpec(mode v1.Mode, fields ...string) string {
	fields = slices.DeleteFunc(fields, func(field string) bool { return field == "" })
	defaults := []string{"mode: " + string(mode), "resources: {limits: {memory: 128Mi}}", "failover: {downAfter: 3s}"}
	if mode == v1.ModeCluster {
		defaults = append(defaults, "shards: 2")
	}
	given := strings.Join(fields, ", ")
	defaults = slices.DeleteFunc(defaults, func(field string) bool {
		name, _, _ := strings.Cut(field, " ")
		return strings.Contains(given, name)
	})
	return strings.Join(append(defaults, fields...), ", ")
}

func describeScenarios() {
	for _, mode := range []v1.Mode{v1.ModeSentinel, v1.ModeCluster} {
		Describe("In mode "+string(mode)+",", func() {
			for _, fresh := range []bool{false, true} {
				for _, scenario := range scenarios {
					if scenario.fresh == fresh {
						It(scenario.text, scenario.labels, func() { scenario.run(mode) })
					}
				}
			}
		})
	}
}

func (c scenario) run(mode v1.Mode) {
	var s shop
	if c.fresh {
		s = newShop(groupSpec(mode, c.fields))
	} else {
		s = sharedShop(mode)
	}
	s.awaitWhole()
	all := s.startWriters()
	c.body(s, all)
	s.expectSound(all)
}

var shared *shop

func sharedShop(mode v1.Mode) shop {
	GinkgoHelper()
	DeferCleanup(func() {
		if CurrentSpecReport().Failed() {
			dropSharedShop()
		}
	})
	if shared != nil && shared.mode() == mode {
		for shard := range shared.status().Shards {
			Expect(shared.ask(shared.primary(shard), "FLUSHALL")).To(Equal("OK"))
		}
		return *shared
	}
	dropSharedShop()
	shared = new(emptyShop())
	shared.open(groupSpec(mode))
	return *shared
}

func dropSharedShop() {
	if shared != nil {
		shared.close()
		shared = nil
	}
}

var _ = AfterSuite(dropSharedShop)
