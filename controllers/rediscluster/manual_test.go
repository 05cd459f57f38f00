package rediscluster_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"redkite.dev/redkite/test/kube"
	"redkite.dev/redkite/test/manual"
)

// dryRun has the API server judge a manifest. One with no kind is a RedisCluster's spec, or a part of that.
func dryRun(manifest string) error {
	object := &unstructured.Unstructured{}
	if err := yaml.UnmarshalStrict([]byte(manifest), &object.Object); err != nil {
		return err
	}
	if object.GetKind() == "" {
		if object.Object["spec"] == nil {
			object.Object = map[string]any{"spec": object.Object}
		}
		object.SetAPIVersion("redkite.dev/v1")
		object.SetKind("RedisCluster")
		object.SetName("shop")
	}
	object.SetNamespace("default")
	return cluster.Client.Create(context.Background(), object, client.DryRunAll, client.FieldValidation("Strict"))
}

var _ = Describe("The manual", func() {
	It("shows only manifests that the API server takes, as do the samples", func() {
		sources := map[string][]string{}
		for _, page := range manual.Pages(GinkgoT()) {
			sources[page.Path] = page.Code["yaml"]
		}
		Expect(sources["README.md"]).NotTo(BeEmpty())
		samples, err := filepath.Glob(kube.Root + "/config/samples/*")
		Expect(samples, err).NotTo(BeEmpty())
		for _, path := range samples {
			text, err := os.ReadFile(path)
			Expect(err).NotTo(HaveOccurred())
			sources[path] = []string{string(text)}
		}

		var refusals []string
		for path, blocks := range sources {
			for _, block := range blocks {
				for manifest := range strings.SplitSeq(block, "\n---\n") {
					if err := dryRun(manifest); err != nil {
						refusals = append(refusals, fmt.Sprintf("%s: %v\n%s", path, err, manifest))
					}
				}
			}
		}
		Expect(refusals).To(BeEmpty())
	})

	It("would be caught with a misspelt field", func() {
		Expect(dryRun("storage: {sise: 1Gi}")).To(MatchError(ContainSubstring(`unknown field "spec.storage.sise"`)))
	})
})
