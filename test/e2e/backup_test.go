//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"regexp"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/test/kube"
	"redkite.dev/redkite/test/s3"
)

const littleMemory = "resources: {limits: {memory: 128Mi}}"

// shopWithS3 is a namespace with a bucket, and no RedisCluster yet.
func shopWithS3() shop {
	GinkgoHelper()
	dropSharedShop()
	s := emptyShop()
	DeferCleanup(s.close)
	s.startS3()
	return s
}

// asBootstrap is the field that fills a cluster of another namespace from a point in this one's bucket.
func (s shop) asBootstrap(point string) string {
	return fmt.Sprintf(`bootstrap: {restore: {cluster: %s/shop, %s,
		bucket: {name: %s, prefix: redis, endpoint: "http://s3.%[1]s:8333", credentialsSecretName: s3}}}`, s.Name, point, s3.BucketName)
}

func moment(at time.Time) string { return fmt.Sprintf("time: %q", at.Format(time.RFC3339)) }

func (s shop) beginBackup(name string) {
	GinkgoHelper()
	s.Apply(fmt.Sprintf("{apiVersion: redkite.dev/v1, kind: RedisBackup, metadata: {name: %s}, spec: {cluster: shop}}", name))
}

func (s shop) backUp(name string) *v1.RedisBackup {
	GinkgoHelper()
	s.beginBackup(name)
	backup := kube.Await[v1.RedisBackup](s.Namespace, name, HaveField("Status.CompletionTime", Not(BeNil())))
	Expect(meta.IsStatusConditionTrue(backup.Status.Conditions, v1.ConditionReady)).To(BeTrue(), "%+v", backup.Status)
	return backup
}

func (s shop) backups() (completed []v1.RedisBackup) {
	var list v1.RedisBackupList
	Expect(s.Client.List(context.Background(), &list, client.InNamespace(s.Name), client.HasLabels{v1.ScheduleLabel})).To(Succeed())
	for _, backup := range list.Items {
		if backup.Status.Phase == v1.BackupCompleted {
			completed = append(completed, backup)
		}
	}
	return completed
}

var _ = Describe("Backups", long, Label("local"), func() {
	It("come from a replica, restore in place, and follow a schedule whose retention outlives it", func() {
		s := shopWithS3()
		spec := func(more ...string) string {
			return groupSpec(v1.ModeSentinel, append(more, "replicasPerShard: 1", "backup: {bucket: "+bucket+"}")...)
		}
		s.open(spec())
		Expect(s.client("put", "500", "good")).To(BeEmpty())
		backup := s.backUp("monday")
		Expect(backup.Status.Keys).To(BeEquivalentTo(500))
		Expect(backup.Status.Shards).To(HaveExactElements(HaveField("Member", s.replica(0).Name)))
		Expect(s.client("put", "600", "bad")).To(BeEmpty())

		By("refusing a restore that cannot be done, and serving on")
		s.Apply(kube.Shop(spec("restore: {id: first, from: {backupID: missing}}")))
		s.AwaitShop(v1.ConditionStalled, v1.ReasonLoadFailed, "there is no finished backup")
		Expect(s.client("count", "600", "bad")).To(Equal("600"))

		By("restoring in place")
		password := s.secret("shop-auth", "password")
		s.change(spec("restore: {id: first, from: {backupName: monday}}"))
		Expect(s.status().Restore).To(And(HaveField("Phase", v1.LoadCompleted), HaveField("ReplacedFile", HaveSuffix("replaced-restore-first.rdb"))))
		Expect(s.client("count", "600", "good")).To(Equal("500"))
		Expect(s.do("DBSIZE")).To(Equal("500"))
		Expect(s.secret("shop-auth", "password")).To(Equal(password))

		By("keeping the last two of a schedule")
		s.Apply(`{apiVersion: redkite.dev/v1, kind: RedisBackupSchedule, metadata: {name: often},
			spec: {cluster: shop, schedule: "@every 3s", immediate: true, retention: {count: 2}}}`)
		Eventually(s.backups).ShouldNot(BeEmpty())
		first := s.backups()[0]
		kube.AwaitGone[v1.RedisBackup](s.Namespace, first.Name)
		schedule := kube.Await[v1.RedisBackupSchedule](s.Namespace, "often")
		s.Delete(schedule)
		s.Delete(s.resource())
		// SeaweedFS lists a directory for a while after it has been emptied.
		hasFiles := func(name string) OmegaMatcher { return MatchRegexp(name + `\n.*\.(json|rdb)`) }
		Expect(s.askS3("fs.tree /buckets/" + s3.BucketName)).To(And(hasFiles(backup.Status.ID), hasFiles(schedule.Status.LastBackup), Not(hasFiles(first.Status.ID))))
	})

	It("restore the second before a FLUSHALL into another mode, once", func() {
		s := shopWithS3()
		s.open(littleMemory + ", backup: {bucket: " + bucket + ", archive: {intervalSeconds: 1}}")
		archivedPast := func(at time.Time) {
			GinkgoHelper()
			Eventually(func() (until int64) {
				_, _ = fmt.Sscanf(regexp.MustCompile(`archive_until_time:\d+`).FindString(s.do("INFO", "persistence")), "archive_until_time:%d", &until) // 0 until there is one
				return until
			}).Should(BeNumerically(">", at.Unix()))
		}
		archivedPast(time.Now())
		Expect(s.client("put", "300", "old")).To(BeEmpty())
		s.backUp("base")
		Expect(s.client("put", "500", "new")).To(BeEmpty())
		s.kill(s.pod())
		s.awaitServing()
		before := time.Now().Truncate(time.Second).Add(time.Second)
		archivedPast(before)
		Expect(s.do("FLUSHALL")).To(Equal("OK"))
		archivedPast(time.Now())

		clone := emptyShop()
		DeferCleanup(clone.close)
		spec := groupSpec(v1.ModeCluster, "replicasPerShard: 0", s.asBootstrap(moment(before)))
		clone.open(spec, s3Secret)
		Expect(clone.status().Bootstrap.Phase).To(Equal(v1.LoadCompleted))
		Expect(clone.client("count", "500", "new")).To(Equal("500"))

		By("leaving the data alone when the resource is applied again")
		Expect(clone.client("put", "500", "later")).To(BeEmpty())
		members := clone.members()
		clone.Delete(clone.resource())
		kube.AwaitGone[v1.RedisCluster](clone.Namespace, "shop")
		clone.Apply(kube.Shop(spec))
		clone.awaitRestarted(members...)
		clone.awaitServing()
		Eventually(clone.client).WithArguments("count", "500", "later").Should(Equal("500"))
	})
})
