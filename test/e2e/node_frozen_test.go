//go:build e2e

package e2e

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	v1 "redkite.dev/redkite/api/v1"
)

var _ = It("When the server's node freezes, Ready turns false, and true again at the thaw", Label("long", "local"), func() {
	// Apart from the operator, whose failover is not the subject here.
	operators := cluster.Run("kubectl", "--namespace", "redkite-system", "get", "pods", "--output=jsonpath={.items[*].spec.nodeName}")
	s := newShop(`affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [
		{key: kubernetes.io/hostname, operator: NotIn, values: [` + strings.ReplaceAll(operators, " ", ",") + `]}]}]}}}`)
	writer := s.startWriter()
	node := s.pod().Spec.NodeName

	onLocalCluster("freeze", node)
	DeferCleanup(onLocalCluster, "thaw", node)
	s.AwaitShop(v1.ConditionReconciling, v1.ReasonUnreachable, podName)
	onLocalCluster("thaw", node)
	Expect(s.awaitReady().Status.Durability).To(Equal(v1.DurabilitySafe))
	writer.expectNothingLost()
})
