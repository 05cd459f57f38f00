package kube

import (
	"context"
	"os"

	"github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega" //nolint:staticcheck // matchers read as prose
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	redkitev1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/server/lua/luatest"
)

// What kstatus and then Argo CD say of a resource.
const (
	Healthy     = "Current, Healthy"
	Progressing = "InProgress, Progressing"
	Failed      = "Failed, Degraded"
)

// Health reads a resource of one of Redkite's kinds, as GitOps tools do.
func (n Namespace) Health(kind, name string) (string, error) {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(redkitev1.GroupVersion.WithKind(kind))
	if err := n.Client.Get(context.Background(), client.ObjectKey{Namespace: n.Name, Name: name}, object); err != nil {
		return "", err
	}
	verdict, err := status.Compute(object)
	if err != nil {
		return "", err
	}
	text, err := object.MarshalJSON()
	if err != nil {
		return "", err
	}
	// Argo CD gives a check the global obj, and no string library.
	check := "local obj, string = cjson.decode(...), nil; return (function() " + ArgoCheck(kind) + " end)().status"
	return verdict.Status.String() + ", " + luatest.Run(luatest.NewState(100), check, string(text)), nil
}

// ArgoCheck returns the Lua that the release gives Argo CD for a kind.
func ArgoCheck(kind string) string {
	text, err := os.ReadFile(Root + "/config/argocd/argocd-cm.yaml")
	Expect(err).NotTo(HaveOccurred())
	var patch struct{ Data map[string]string }
	Expect(yaml.Unmarshal(text, &patch)).To(Succeed())
	return patch.Data["resource.customizations.health.redkite.dev_"+kind]
}

// User is the manifest of a RedisUser of shop, with the given fields in its spec.
func User(name, spec string) string {
	return "{apiVersion: redkite.dev/v1, kind: RedisUser, metadata: {name: " + name + "}, spec: {cluster: shop, " + spec + "}}"
}

// AwaitUser returns a RedisUser once its present spec has a reason.
func (n Namespace) AwaitUser(name string, reason redkitev1.Reason) *redkitev1.RedisUser {
	ginkgo.GinkgoHelper()
	return Await[redkitev1.RedisUser](n, name, WithTransform(func(user *redkitev1.RedisUser) string {
		if c := meta.FindStatusCondition(user.Status.Conditions, redkitev1.ConditionReady); c != nil && c.ObservedGeneration == user.Generation {
			return c.Reason + ": " + c.Message
		}
		return "not yet seen"
	}, HavePrefix(string(reason)+": ")))
}
