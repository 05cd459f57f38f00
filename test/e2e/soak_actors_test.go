//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/controllers/objects"
	"redkite.dev/redkite/test/kube"
)

// verdict is the Ready condition, once that is of the present spec.
func (s shop) verdict() metav1.Condition {
	shop := s.resource()
	if ready := meta.FindStatusCondition(shop.Status.Conditions, v1.ConditionReady); ready != nil && ready.ObservedGeneration == shop.Generation {
		return *ready
	}
	return metav1.Condition{Reason: "Unseen"}
}

func (s shop) reason() v1.Reason { return v1.Reason(s.verdict().Reason) }

// within reports whether something comes true in time.
func within(limit time.Duration, condition func() bool) bool {
	for end := time.Now().Add(limit); time.Now().Before(end); time.Sleep(200 * time.Millisecond) {
		if condition() {
			return true
		}
	}
	return false
}

// reshards goes from 3 shards to 4 or 5 and back, and now and then turns round while slots move.
func (k *soak) reshards(d dice) func() {
	shards := 3
	return func() {
		rest, more, turns := d.seconds(2, 40), 4+d.IntN(2), d.IntN(4) == 0
		if !k.rest(rest) {
			return
		}
		from := shards
		if shards = 3; from == 3 {
			shards = more
		}
		defer k.begin("reshard", fmt.Sprint(from, " to ", shards))()
		k.scale(shards)
		if turns && within(time.Minute, func() bool { progress := k.status().Resharding; return progress != nil && progress.SlotsMoved > 0 }) {
			shards = from
			k.scale(shards)
			k.count("reshard turned round")
		}
		Eventually(func(g Gomega) {
			shop := k.resource()
			g.Expect(shop.Status.ObservedGeneration).To(Equal(shop.Generation))
			g.Expect(shop.Status.Shards).To(And(HaveLen(shards), HaveEach(HaveField("SlotCount", BeNumerically("~", slotCount/shards, 1)))))
		}, soakPatience, time.Second).Should(Succeed(), "the reshard ends")
		k.count("reshard done")
	}
}

func (k *soak) rolls(d dice) func() {
	revisions := func() (all []string) {
		for _, pod := range k.pods(client.HasLabels{v1.ClusterLabel}) {
			all = append(all, pod.Annotations[objects.RevisionAnnotation])
		}
		return all
	}
	return func() {
		if !k.rest(d.seconds(5, 60)) {
			return
		}
		defer k.begin("roll", "every pod")()
		old := revisions()
		mergePatch(k.resource(), fmt.Sprintf(`{"metadata": {"annotations": {%q: "%d"}}}`, v1.RestartAnnotation, d.Uint64()))
		Eventually(revisions, soakPatience, 2*time.Second).ShouldNot(ContainElement(BeElementOf(old)), "the roll ends")
		k.count("roll done")
	}
}

// archiveSlack is how much later than its commit the archive may date a write, on a starved or frozen primary.
const archiveSlack = 5 * time.Second

// backupsAndRestores restores each backup, or a moment of the archive, while the faults go on.
func (k *soak) backupsAndRestores(d dice) func() {
	taken := 0
	return func() {
		rest, ago := d.seconds(2, 30), d.seconds(10, 40)
		if !k.rest(rest) {
			return
		}
		taken++
		if backup := k.takeBackup(fmt.Sprint("soak-", taken)); backup.Phase == v1.BackupCompleted {
			// The times in a status are cut to whole seconds.
			k.restore("backup", "backupID: "+backup.ID, backup.StartTime.Time, backup.CompletionTime.Add(time.Second))
		}
		if at := time.Now().Add(-ago).Truncate(time.Second); taken%2 == 0 && at.After(k.began.Add(archiveSlack)) {
			k.restore("moment", moment(at), at.Add(-archiveSlack), at)
		}
	}
}

func (k *soak) takeBackup(name string) (status v1.RedisBackupStatus) {
	defer k.begin("backup", name)()
	k.beginBackup(name)
	Eventually(func() v1.RedisBackupStatus {
		status = kube.Await[v1.RedisBackup](k.Namespace, name).Status
		return status
	}, soakPatience, time.Second).Should(HaveField("CompletionTime", Not(BeNil())), "the backup ends")
	Expect(status.Phase).To(Equal(v1.BackupCompleted), "%+v", status)
	if k.count("backup done"); status.Attempts > 1 {
		k.count("backup begun again")
	}
	return status
}

func (k *soak) uploading() bool {
	var list v1.RedisBackupList
	Expect(k.Client.List(context.Background(), &list, client.InNamespace(k.Name))).To(Succeed())
	return slices.ContainsFunc(list.Items, func(backup v1.RedisBackup) bool { return backup.Status.Phase == v1.BackupRunning })
}

// restore fills a standalone server from a point, at which each key must be as it was between two times.
func (k *soak) restore(kind, point string, from, to time.Time) {
	say("restoring %s", point)
	clone := emptyShop()
	defer clone.remove()
	clone.Apply(s3Secret)
	clone.Apply(kube.Shop(littleMemory + ", " + k.asBootstrap(point)))
	inGap := func(verdict metav1.Condition) bool {
		return kind == "moment" && strings.Contains(verdict.Message, "gap")
	}
	Eventually(clone.verdict, soakPatience/2, time.Second).Should(Or(HaveField("Status", metav1.ConditionTrue), Satisfy(inGap)), "the restore of %s ends", point)
	if verdict := clone.verdict(); inGap(verdict) {
		say("%s", verdict.Message)
		k.count("moment refused, as in a gap")
		return
	}
	status := clone.status()
	there := route{flags: []string{"-address", status.Host + ":6379", "-password", clone.secret("shop-auth", "password")}}
	Expect(k.compare(there, from, to)).To(Equal("agrees"), "the restore of %s", point)
	k.count(kind + " restored")
}

// watch fails on a wrong read, a stall and a crash, and prints how the status changes.
func (k *soak) watch(dice) func() {
	var said string
	var wrong int
	var nextTally time.Time
	reported := map[string]bool{}
	once := func(message string) {
		if !reported[message] {
			reported[message] = true
			panic(message)
		}
	}
	return func() {
		k.rest(2 * time.Second)
		if verdict := k.verdict(); verdict.Message != said {
			said = verdict.Message
			say("  status %s: %s", verdict.Reason, said)
		}
		if stalled := meta.FindStatusCondition(k.status().Conditions, v1.ConditionStalled); stalled != nil && stalled.Status == metav1.ConditionTrue {
			once("the cluster is stalled: " + stalled.Message)
		}
		for _, pod := range slices.Concat(k.pods(client.HasLabels{v1.ClusterLabel}), operators().pods()) {
			for _, container := range pod.Status.ContainerStatuses {
				if end := container.LastTerminationState.Terminated; crashed(end) {
					output, _ := k.Command("kubectl", "logs", "--previous", "--tail=80", "--namespace", pod.Namespace, pod.Name).CombinedOutput()
					once(fmt.Sprintf("%s ended at %s with %s %d:\n%s", pod.Name, end.FinishedAt, end.Reason, end.ExitCode, output))
				}
			}
		}
		if time.Now().Before(nextTally) {
			return
		}
		tally, before := k.tally("tally"), wrong
		wrong, nextTally = tally.Wrong, time.Now().Add(30*time.Second)
		say("  %d writes, %d retries (%s), the longest gap %s", tally.Writes, tally.Retries, tally.LastError, tally.LongestGap.Round(time.Millisecond))
		Expect(wrong).To(Equal(before), "wrong reads:\n%s", strings.Join(tally.Faults, "\n"))
	}
}

// crashed tells an end that no fault explains. A Go program that panics exits with 2.
func crashed(end *corev1.ContainerStateTerminated) bool {
	return end != nil && (end.ExitCode == 2 || end.Reason == "OOMKilled")
}
