//go:build e2e

package e2e

import (
	"crypto/rand"
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	v1 "redkite.dev/redkite/api/v1"
)

var _ = It("When the disk fills, writes are refused with the cause, and resume by themselves", Label("long", "local"), func() {
	// The local cluster's own volumes have no real size.
	name := "small-" + strings.ToLower(rand.Text())
	path := "/var/lib/" + name
	node := cluster.Run("kubectl", "get", "nodes", "--output=jsonpath={.items[-1].metadata.name}")
	onLocalCluster("exec", node, "sh", "-ec", "mkdir "+path+"; mount -t tmpfs -o size=100m tmpfs "+path)
	s := newShop("storage: {size: 100Mi, storageClassName: "+name+"}", fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolume, metadata: {name: %[1]s},
		spec: {storageClassName: %[1]s, capacity: {storage: 100Mi}, accessModes: [ReadWriteOnce], local: {path: %s}, nodeAffinity: {required:
		{nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [%s]}]}]}}}}`, name, path, node))
	writer, process := s.startWriter(), s.process()

	Expect(s.client("fill", "200")).To(MatchRegexp("(?i)no space"))
	s.AwaitShop(v1.ConditionDegraded, v1.ReasonWritesRefused, "spec.storage.size")
	Expect(s.do("EXISTS", "fill:0:0")).To(Equal("1"))

	onLocalCluster("exec", node, "mount", "-o", "remount,size=500m", path)
	writer.expectNothingLost()
	Expect(s.process()).To(Equal(process))
})
