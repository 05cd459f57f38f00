package rediscluster_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"redkite.dev/redkite/test/kube"
)

var _ = Describe("Admission", func() {
	named := func(name string) string { return strings.Replace(kube.Shop(""), "shop", name, 1) }

	DescribeTable("refuses, with the field's name,", func(manifest, want string) {
		Expect(cluster.NewNamespace().TryApply(manifest)).To(MatchError(ContainSubstring(want)))
	},
		Entry("a long name", named(strings.Repeat("a", 41)), "metadata.name may have at most 40"),
		Entry("a name with a dot", named("a.b"), "metadata.name becomes a Service's name"),
		Entry("a name that starts with a digit", named("1a"), "metadata.name becomes a Service's name"),
		Entry("an unknown mode", kube.Shop("mode: ring"), "spec.mode"),
		Entry("shards outside cluster mode", kube.Shop("mode: sentinel, shards: 3"), "spec.shards"),
		Entry("no shard", kube.Shop("mode: cluster, shards: 0"), "spec.shards"),
		Entry("a standalone server's replica", kube.Shop("replicasPerShard: 1"), "spec.replicasPerShard"),
		Entry("an even number of sentinels", kube.Shop("sentinel: {replicas: 2}"), "spec.sentinel.replicas"),
		Entry("a master name with a space", kube.Shop("sentinel: {masterName: a b}"), "spec.sentinel.masterName"),
		Entry("sentinels that ask for no password", kube.Shop("sentinel: {requireAuth: true}, auth: {disabled: true}"), "spec.sentinel.requireAuth"),
		Entry("a silence without a unit", kube.Shop(`failover: {downAfter: "1000"}`), "spec.failover.downAfter"),
		Entry("too short a silence", kube.Shop("failover: {downAfter: 10ms}"), "spec.failover.downAfter"),
		Entry("an unknown durability", kube.Shop("durability: safe"), "spec.durability"),
		Entry("Strict without a volume", kube.Shop("durability: Strict, storage: {ephemeral: true}"), "spec.durability"),
		Entry("a size without a volume", kube.Shop("storage: {ephemeral: true, size: 1Gi}"), "spec.storage.ephemeral"),
		Entry("a size without a unit", kube.Shop("storage: {size: 10}"), "spec.storage.size"),
		Entry("a size in millibytes", kube.Shop("storage: {size: 500m}"), "spec.storage.size"),
		Entry("too little memory", kube.Shop("resources: {limits: {memory: 512m}}"), "limits.memory must be at least 128Mi"),
		Entry("both a password and none", kube.Shop("auth: {disabled: true, secretRef: {name: a}}"), "spec.auth.disabled"),
		Entry("a Secret without a name", kube.Shop("auth: {secretRef: {key: a}}"), "spec.auth.secretRef.name"),
		Entry("an image that is also to follow", kube.Shop("image: a, updatePolicy: FollowOperator"), "spec.updatePolicy"),
		Entry("the operator's label", kube.Shop("podLabels: {redkite.dev/role: replica}"), "spec.podLabels"),
		Entry("the operator's volume", kube.Shop("extraVolumes: [{name: data}]"), "spec.extraVolumes"),
		Entry("a mount over the log", kube.Shop("extraVolumeMounts: [{name: a, mountPath: /data/appendonlydir}]"), "spec.extraVolumeMounts"),
		Entry("a mount over redis.conf", kube.Shop("extraVolumeMounts: [{name: a, mountPath: /etc/redkite/redis.conf}]"), "spec.extraVolumeMounts"),
		Entry("the operator's container", kube.Shop("extraContainers: [{name: server}]"), "spec.extraContainers"),
	)

	It("lets a volume grow and not shrink", func() {
		ns := cluster.NewNamespace()
		ns.Apply(kube.Shop("storage: {size: 1Gi}"))
		ns.Apply(kube.Shop("storage: {size: 2000Mi}"))
		Expect(ns.TryApply(kube.Shop("storage: {size: 1Gi}"))).To(MatchError(MatchRegexp("spec.storage.size.*cannot shrink")))
	})
})
