//go:build e2e

// Package e2e runs one failure per file against real Kubernetes, under a live go-redis writer.
//
// It uses only the cluster that E2E_KUBECONFIG names, where the chart must be installed, and takes
// the application's image from E2E_CLIENT_IMAGE. Specs labelled "long" are left to `make chaos`.
// Those labelled "local" disturb nodes or the operator, and so run only on the suite's own cluster,
// for which make sets E2E_LOCAL.
package e2e

import (
	"cmp"
	"flag"
	"os"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"redkite.dev/redkite/test/kube"
)

const (
	podName   = "shop-shard-0-0"
	claimName = "data-shop-shard-0-0"
)

var (
	cluster  *kube.Cluster
	patience = flag.Duration("patience", 2*time.Minute, "how long a spec waits for each thing")
)

func TestEndToEnd(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(*patience)
	SetDefaultEventuallyPollingInterval(200 * time.Millisecond)
	suite, reporter := GinkgoConfiguration()
	if os.Getenv("E2E_LOCAL") == "" {
		suite.LabelFilter = "!local && (" + cmp.Or(suite.LabelFilter, "!local") + ")"
	}
	describeScenarios()
	RunSpecs(t, "End to end", suite, reporter)
}

var _ = BeforeSuite(func() { cluster = kube.Connect(os.Getenv("E2E_KUBECONFIG")) })
