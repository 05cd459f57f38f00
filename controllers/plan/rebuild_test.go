package plan

import (
	"strings"
	"testing"

	"redkite.dev/redkite/server/admin"
)

func (w *world) loseVoters() {
	for pod := range w.processes {
		if strings.Contains(pod, "sentinel") {
			w.loseVolume(pod)
		}
	}
}

func (w *world) stepUntil(what string, holds func() bool) {
	w.t.Helper()
	for range 100 {
		if w.step(); holds() {
			return
		}
	}
	w.t.Fatalf("never %s: %s", what, describe(w.last))
}

func TestAFounderOutlivesVotersThatNeverHeardFromIt(t *testing.T) {
	for _, spec := range []string{"mode: sentinel", "mode: cluster, shards: 2"} {
		for _, hadData := range []bool{true, false} {
			w := newWorld(t, 1, "")
			if hadData {
				w.settle()
			}
			w.edit(spec+", sentinel: {replicas: 1}", "cluster")
			w.deafVoters = true
			w.stepUntil("joined", func() bool {
				founder := w.processes["shop-shard-0-0"]
				return founder != nil && founder.standing() == admin.Grouped
			})
			w.deafVoters = false
			w.loseVoters()
			w.settle()
		}
	}
}

func TestVotersAreLostAgainRightAfterARebuild(t *testing.T) {
	w := settled(t, "mode: cluster, shards: 2")
	for rebuilds := range 2 {
		w.loseVoters()
		w.stepUntil("rebuilt", func() bool { return len(w.groups) == rebuilds+2 })
	}
	w.settle()
}
