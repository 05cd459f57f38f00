//go:build e2e

package e2e

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// writer is the application, writing through the Service and remembering what was acknowledged.
type writer struct {
	command *exec.Cmd
	input   io.WriteCloser
	output  *bufio.Scanner
}

// startWriter returns once writes are being acknowledged.
func (s shop) startWriter() *writer {
	GinkgoHelper()
	command := s.kubectl("exec", "--stdin", "client", "--", "client", "write")
	input, err := command.StdinPipe()
	Expect(err).NotTo(HaveOccurred())
	output, err := command.StdoutPipe()
	Expect(err).NotTo(HaveOccurred())
	Expect(command.Start()).To(Succeed())
	DeferCleanup(func() {
		if err := command.Process.Kill(); !errors.Is(err, os.ErrProcessDone) {
			Expect(err).NotTo(HaveOccurred())
		}
	})
	w := &writer{command, input, bufio.NewScanner(output)}
	w.awaitProgress()
	return w
}

func (w *writer) acknowledged() int {
	GinkgoHelper()
	Expect(fmt.Fprintln(w.input)).To(Equal(1))
	Expect(w.output.Scan()).To(BeTrue(), "the writer has ended")
	count, err := strconv.Atoi(w.output.Text())
	Expect(err).NotTo(HaveOccurred())
	return count
}

func (w *writer) awaitProgress() {
	GinkgoHelper()
	Eventually(w.acknowledged).Should(BeNumerically(">", w.acknowledged()+200))
}

// finish waits until writes go through again, stops, and returns the result of reading them all back.
func (w *writer) finish() string {
	GinkgoHelper()
	w.awaitProgress()
	Expect(w.input.Close()).To(Succeed())
	Expect(w.output.Scan()).To(BeTrue(), "the writer has ended")
	result := w.output.Text()
	if err := w.command.Wait(); err != nil {
		result += ": " + err.Error()
	}
	AddReportEntry("writer", result)
	return result
}

func (w *writer) expectNothingLost() {
	GinkgoHelper()
	Expect(w.finish()).To(HavePrefix("found all "))
}
