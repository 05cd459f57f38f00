//go:build e2e

package e2e

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/test/kube"
)

var _ = It("When a cluster's volumes turn up in another namespace, they found a new group with the same keys", long, func() {
	original, clone := newShop(groupSpec(v1.ModeCluster)), emptyShop()
	DeferCleanup(clone.close)
	original.awaitWhole()
	original.switchOver(0)
	Expect(original.client("put", "2000", "kept")).To(BeEmpty())
	before, err := original.topology(original.voters()[0])
	Expect(err).NotTo(HaveOccurred())

	servers := original.servers()
	original.Delete(original.resource())
	for _, pod := range servers {
		kube.AwaitGone[corev1.Pod](original.Namespace, pod.Name)
		// The local cluster has no snapshots, so each volume itself goes to the new claim.
		claim := original.claimOf(pod)
		volume := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: claim.Spec.VolumeName}}
		mergePatch(volume, `{"spec": {"claimRef": {"namespace": "`+clone.Name+`", "uid": null, "resourceVersion": null}}}`)
		claim.ObjectMeta = metav1.ObjectMeta{Namespace: clone.Name, Name: claim.Name, Labels: claim.Labels}
		Expect(cluster.Client.Create(context.Background(), claim)).To(Succeed())
	}

	clone.open(groupSpec(v1.ModeCluster))
	clone.awaitWhole()
	Expect(clone.client("count", "2000", "kept")).To(Equal("2000"))
	Expect(clone.topology(clone.voters()[0])).NotTo(HaveField("Group.ID", before.Group.ID))
	clone.expectSound(clone.startWriters())
})
