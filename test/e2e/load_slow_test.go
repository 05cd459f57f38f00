//go:build e2e

package e2e

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	v1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/test/kube"
)

var _ = DescribeTable("When loading outlasts the probes and replaceAfter, the server is unready, and neither restarted nor replaced, in mode", longLocal, func(mode v1.Mode) {
	s := newShop(groupSpec(mode, "failover: {downAfter: 3s, replaceAfter: 1m}"))
	s.awaitWhole()
	all, victim := s.startWriters(), s.primary(0)
	current := func() *corev1.Pod { return kube.Await[corev1.Pod](s.Namespace, victim.Name) }
	// The log gets a last file that is a pipe. Opening it blocks until someone opens the other end, and it is then empty.
	const log = "cd /proc/$pid/root/data/appendonlydir; last=appendonly.aof.99.incr.aof; "
	onProcess(victim, log+"kill -STOP $pid; mkfifo -m 666 $last; echo file $last seq 99 type i >>appendonly.aof.manifest; kill -KILL $pid")
	s.AwaitShop(v1.ConditionReconciling, v1.ReasonStarting, "loading")
	loading, probe := current(), victim.Spec.Containers[0].LivenessProbe

	Consistently(current, time.Duration(probe.PeriodSeconds*(probe.FailureThreshold+1))*time.Second, time.Second).Should(
		And(WithTransform(processOf, Equal(processOf(loading))), WithTransform(ready, BeFalse())))
	onProcess(loading, log+"mv $last ../pipe; : >$last; chmod 666 $last; : >../pipe")
	s.expectSound(all)
	Expect(processOf(current())).To(Equal(processOf(loading)))
}, everyMode)
