//go:build chaos

package managed

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"redkite.dev/redkite/server/admin"
	"redkite.dev/redkite/test/servers"
)

func TestEveryPodReturnsAtAnotherAddressWithNoDNS(t *testing.T) {
	t.Parallel()
	g := Start(t, Options{Replicas: 2, NoDNS: true})
	w := g.Write()

	// One at a time, each finds the others with no operator.
	for _, p := range g.Pods() {
		p.Kill()
		p.StartAt(NewIP())
		g.Settle()
		for _, member := range g.Members[0] {
			servers.Eventually(t, "the members know where the voters are", func() bool {
				hints := member.Describe().Charter.Hints
				return !slices.ContainsFunc(g.Voters, func(voter *Pod) bool { return hints[voter.Address()] != voter.Addr })
			})
		}
	}
	w.Resumes()

	g.killAll()
	for _, pods := range [][]*Pod{g.Voters, g.Members[0]} {
		ips := []string{pods[1].IP(), pods[2].IP(), pods[0].IP()}
		for i, p := range pods {
			p.StartAt(ips[i])
		}
	}
	for _, p := range g.Pods() {
		g.Join(p)
	}
	g.Settle()
	w.Audit()
}

func TestVotersAreReplacedAddedAndRemoved(t *testing.T) {
	t.Parallel()
	g := Start(t, Options{Replicas: 1, NoDNS: true})
	w := g.Write()
	for range 2 {
		for _, voter := range g.Voters {
			voter.LoseVolume()
			voter.StartAt(NewIP())
			g.Join(voter)
			servers.Eventually(t, "the new voter has a vote", func() bool {
				shown := Call(voter, admin.Watch, admin.WatchRequest{})
				return len(shown.Voters) == 3 && !slices.ContainsFunc(shown.Voters, func(v admin.Voter) bool { return v.Learner })
			})
		}
	}
	g.Voters = append(g.Voters, g.NewVoter())
	g.Join(g.Voters[3])
	g.Settle()
	removed := g.Voters[0]
	g.Voters = g.Voters[1:]
	Order(g, admin.RemoveVoter, admin.VoterOrder{Voter: removed.Name})
	removed.AwaitStanding(admin.Removed)
	g.Settle()

	g.Voters[0].Kill()
	states, err := filepath.Glob(filepath.Join(g.Voters[0].Dir, "redkite-voter", "master-*"))
	g.must(err)
	g.must(os.WriteFile(states[0], []byte("damaged"), 0o600))
	g.Voters[0].Revive()
	g.Voters[0].AwaitStanding(admin.Unassigned)
	g.Join(g.Voters[0])
	g.Settle()

	// A voter that is restored from a backup has lost entries that it vouched for.
	restored := g.Voters[0]
	if g.Settle().Leader == restored.Name {
		restored = g.Voters[1]
	}
	states, err = filepath.Glob(filepath.Join(restored.Dir, "redkite-voter", "master-*"))
	g.must(err)
	backup, err := os.ReadFile(states[0])
	g.must(err)
	Call(restored, admin.Switchover, admin.MemberOrder{})
	Call(restored, admin.Switchover, admin.MemberOrder{})
	restored.Kill()
	g.must(os.WriteFile(states[0], backup, 0o600))
	restored.Revive()
	servers.Eventually(t, "it has found out, or a new leader has caught it up", func() bool {
		shown, err := admin.Watch.Call(t.Context(), restored, admin.WatchRequest{})
		return restored.Describe().Standing == admin.Unassigned || err == nil && shown.Leader != ""
	})
	g.Join(restored)
	g.Settle()

	g.Primary(0).Kill()
	w.Audit()
}

func TestAClusterIsRebuiltAndSurvivesRestartsWithItsSlots(t *testing.T) {
	t.Parallel()
	g := Start(t, Options{Shards: 2, Replicas: 1, NoDNS: true})
	w := g.Write()
	g.Move(0, 1, 100, 199)
	slots := func() string {
		shards := g.Settle().Shards
		return fmt.Sprint(shards[0].Slots, shards[1].Slots)
	}
	want := slots()
	g.rebuild(3)
	if got := slots(); got != want {
		t.Errorf("the slots are %s after a rebuild, want %s", got, want)
	}
	w.Resumes()
	g.killAll()
	for _, p := range g.Pods() {
		p.StartAt(NewIP())
	}
	for _, p := range g.Pods() {
		g.Join(p)
	}
	if got := slots(); got != want {
		t.Errorf("the slots are %s after a restart, want %s", got, want)
	}
	emptied := g.Primary(1)
	emptied.LoseVolume()
	emptied.Revive()
	g.Settle()
	w.Audit()
}
