//go:build e2e

package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	v1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/test/e2e/history"
)

var soakFor = flag.Duration("soak", time.Hour, "how long the soak's actors go on")

// soakPatience bounds a change that faults and other changes keep holding up.
const soakPatience = 10 * time.Minute

var _ = It("When reshards, rolls, backups and faults overlap for long, nothing is lost, and the cluster settles", longLocal, Label("soak"), func() {
	seed := uint64(GinkgoRandomSeed())
	AddReportEntry("seed", fmt.Sprintf("make chaos-soak SEED=%d SOAK=%s", seed, *soakFor))
	s := shopWithS3()
	s.open(groupSpec(v1.ModeCluster, "shards: 3", "backup: {bucket: "+bucket+", archive: {}}"))
	s.awaitWhole()
	k := &soak{shop: s, ledger: s.app.run(clusterClient.with("-timeout", "2s", "ledger", strconv.FormatUint(seed, 10))...), diary: newDiary()}
	Expect(k.ledger).To(HavePrefix("id-"))

	k.run(seed, k.reshards, k.rolls, k.backupsAndRestores, k.faults, k.watch)
	AddReportEntry("counts", k.String())
	AddReportEntry("failed checks", strings.Join(k.failures, "\n"))

	By("settling")
	began := time.Now()
	Eventually(s.reason, soakPatience, time.Second).Should(Equal(v1.ReasonServing))
	s.awaitWhole()
	AddReportEntry("settled after", time.Since(began).Round(time.Second))
	tally := k.tally("halt")
	AddReportEntry("writer", fmt.Sprintf("%+v", tally))
	Expect(tally.Faults).To(BeEmpty())
	Expect(k.compare(clusterClient, time.Now(), time.Now())).To(Equal("agrees"))
	s.expectSound(nil)

	Expect(k.failures).To(BeEmpty(), "with the seed %d", seed)
	Expect(tally.Deletions).To(BeNumerically(">", 0))
	for _, event := range []string{
		"reshard done", "roll done", "backup done", "backup restored", "moment restored",
		"fault with reshard", "fault with roll", "backup with fault", "backup with reshard", "backup with roll", "reshard with roll",
	} {
		Expect(k.counts).To(HaveKey(event), "the run is too short, or an actor is stuck")
	}
})

// A soak is a cluster under actors that know nothing of each other.
type soak struct {
	shop
	*diary
	ledger     string
	began, end time.Time
}

// An actor returns the step that is repeated until the soak ends. Its choices depend only on its dice.
type actor func(dice) (step func())

type dice struct{ *rand.Rand }

func (d dice) seconds(least, most int) time.Duration {
	return time.Duration(least)*time.Second + time.Duration(d.Int64N(int64(most-least)*int64(time.Second)))
}

// run lets each actor finish its last step. A failed check ends only its step, so that one run shows every failure.
func (k *soak) run(seed uint64, actors ...actor) {
	RegisterFailHandler(func(message string, _ ...int) { panic(message) })
	defer RegisterFailHandler(Fail)
	k.began, k.end = time.Now(), time.Now().Add(*soakFor)
	var all sync.WaitGroup
	for i, actor := range actors {
		step := actor(dice{rand.New(rand.NewPCG(seed, uint64(i)))})
		all.Go(func() {
			for time.Now().Before(k.end) {
				k.attempt(step)
			}
		})
	}
	all.Wait()
}

func (k *soak) attempt(step func()) {
	defer func() {
		if failure := recover(); failure != nil {
			k.fail(fmt.Sprint(failure))
			k.printLogs()
		}
	}()
	step()
}

// rest spaces an actor's steps, and reports whether there is time for another.
func (k *soak) rest(d time.Duration) bool {
	time.Sleep(min(d, time.Until(k.end)))
	return time.Now().Before(k.end)
}

func (k *soak) tally(command string) (tally history.Tally) {
	GinkgoHelper()
	Eventually(func() error { return json.Unmarshal([]byte(k.app.run(command, k.ledger)), &tally) }).Should(Succeed())
	return tally
}

// compare says "agrees" if the keys on a route are as they were at some moment between two times.
func (k *soak) compare(r route, from, to time.Time) (result string) {
	GinkgoHelper()
	Eventually(func() string {
		result = k.app.run(r.with("compare", k.ledger, from.Format(time.RFC3339Nano), to.Format(time.RFC3339Nano))...)
		return result
	}).WithPolling(2 * time.Second).Should(MatchRegexp("^(agrees|differs)"))
	return result
}

// A diary prints and counts what happens, and which activities overlap.
type diary struct {
	mutex    sync.Mutex
	counts   map[string]int
	active   map[string]bool
	failures []string
}

func newDiary() *diary { return &diary{counts: map[string]int{}, active: map[string]bool{}} }

func say(format string, args ...any) {
	GinkgoWriter.Println(time.Now().Format("15:04:05.000"), fmt.Sprintf(format, args...))
}

func (d *diary) count(event string) {
	say("%s", event)
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.counts[event]++
}

// begin marks an activity as under way until end is called.
func (d *diary) begin(activity, detail string) (end func()) {
	say("%s: %s", activity, detail)
	d.mutex.Lock()
	defer d.mutex.Unlock()
	for other := range d.active {
		d.counts[min(activity, other)+" with "+max(activity, other)]++
	}
	if d.active[activity] = true; len(d.active) == 4 {
		d.counts["all four at once"]++
	}
	return func() {
		d.mutex.Lock()
		defer d.mutex.Unlock()
		delete(d.active, activity)
	}
}

func (d *diary) fail(message string) {
	say("FAILED: %s", message)
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.failures = append(d.failures, time.Now().Format(time.TimeOnly)+" "+message)
}

func (d *diary) String() (text string) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	for _, event := range slices.Sorted(maps.Keys(d.counts)) {
		text += fmt.Sprintf("%5d %s\n", d.counts[event], event)
	}
	return text
}
