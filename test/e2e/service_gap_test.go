//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	v1 "redkite.dev/redkite/api/v1"
)

var _ = It("When the primary changes, the gap through the Service is reported beside a Sentinel client's", longLocal, func() {
	s := newShop(groupSpec(v1.ModeSentinel))
	gap := func(w *writer) time.Duration {
		result := w.finish()
		Expect(result).To(HavePrefix("found all "))
		_, text, _ := strings.Cut(result, "the longest gap was ")
		text, _, _ = strings.Cut(text, ";")
		gap, err := time.ParseDuration(text)
		Expect(err).NotTo(HaveOccurred())
		return gap
	}
	var report []string
	for _, fault := range []struct {
		name    string
		inflict func(*corev1.Pod)
	}{
		{"process killed", func(pod *corev1.Pod) { crash(pod) }},
		{"pod killed", func(pod *corev1.Pod) { s.kill(pod) }},
		{"pod evicted", s.evict},
	} {
		all, old := s.startWriters(), s.primary(0)
		fault.inflict(old)
		s.awaitRestarted(old)
		s.awaitWhole()
		report = append(report, fmt.Sprintf("%s: %s and %s", fault.name, gap(all[0]), gap(all.following())))
	}
	AddReportEntry("through the Service and direct", strings.Join(report, "; "))
})
