//go:build e2e

package e2e

import (
	"strconv"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	v1 "redkite.dev/redkite/api/v1"
)

// writer is the application, writing and remembering what was acknowledged.
type writer struct {
	shop shop
	name string
	id   string
}

// startWriter writes through the Service. It returns once writes are being acknowledged.
func (s shop) startWriter() *writer {
	GinkgoHelper()
	return s.startWriterAs(s.serviceClient())
}

func (s shop) startWriterAs(r route) *writer {
	GinkgoHelper()
	w := &writer{s, r.name, s.app.run(r.with("-timeout", "2s", "write")...)}
	w.awaitProgress()
	return w
}

// acknowledged has a count for each of the writer's lanes.
func (w *writer) acknowledged() (counts []int, _ error) {
	for word := range strings.FieldsSeq(w.shop.app.run("progress", w.id)) {
		count, err := strconv.Atoi(word)
		if err != nil {
			return nil, err
		}
		counts = append(counts, count)
	}
	return counts, nil
}

// awaitProgress waits until every shard has acknowledged writes that were sent after the call.
func (w *writer) awaitProgress() {
	GinkgoHelper()
	var further []any
	Eventually(func() error {
		counts, err := w.acknowledged()
		for _, count := range counts {
			further = append(further, BeNumerically(">", count+15))
		}
		return err
	}).Should(Succeed())
	Eventually(w.acknowledged).Should(HaveExactElements(further...), "the %s's writes go through", w.name)
}

// finish waits until writes go through again, stops, and returns the result of reading them all back.
func (w *writer) finish() string {
	GinkgoHelper()
	w.awaitProgress()
	return w.audit()
}

func (w *writer) audit() (result string) {
	GinkgoHelper()
	Eventually(func() string { result = w.shop.client("finish", w.id); return result }).Should(MatchRegexp("^(found all|lost) "))
	AddReportEntry(w.name, result)
	return result
}

func (w *writer) expectNothingLost() {
	GinkgoHelper()
	Expect(w.finish()).To(HavePrefix("found all "))
}

// writers has one for each kind of client that a mode serves.
type writers []*writer

func (s shop) startWriters() writers {
	GinkgoHelper()
	all := writers{s.startWriter()}
	if s.mode() == v1.ModeSentinel {
		all = append(all, s.startWriterAs(s.sentinelClient()))
	}
	return all
}

// following is the one that needs no Service to find a primary.
func (all writers) following() *writer { return all[len(all)-1] }

func (all writers) awaitProgress() {
	GinkgoHelper()
	for _, w := range all {
		w.awaitProgress()
	}
}

func (all writers) expectNothingLost() {
	GinkgoHelper()
	for _, w := range all {
		w.expectNothingLost()
	}
}
