package kube

import (
	"os"
	"path/filepath"
	"time"

	"github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega" //nolint:staticcheck // matchers read as prose
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// StartAPIServer runs a real API server with no node and no controllers, until the spec or the suite ends.
func StartAPIServer() (_ *Cluster, kubeconfig string) {
	ginkgo.GinkgoHelper()
	tools := Tool("kubernetes")
	environment := &envtest.Environment{UseExistingCluster: new(false), ControlPlaneStartTimeout: 2 * time.Minute, ControlPlaneStopTimeout: time.Minute}
	environment.ControlPlane.Etcd = &envtest.Etcd{Path: tools + "/etcd"}
	api := environment.ControlPlane.GetAPIServer()
	api.Path = tools + "/kube-apiserver"
	api.Configure().
		Set("advertise-address", "10.0.0.1"). // never dialled; without a default route there is none to detect
		Set("service-cluster-ip-range", "10.0.0.0/16").
		Set("enable-admission-plugins", "OwnerReferencesPermissionEnforcement")
	_, err := environment.Start()
	Expect(err).NotTo(HaveOccurred())
	ginkgo.DeferCleanup(environment.Stop)

	kubeconfig = filepath.Join(ginkgo.GinkgoT().TempDir(), "kubeconfig")
	Expect(os.WriteFile(kubeconfig, environment.KubeConfig, 0o600)).To(Succeed())
	return Connect(kubeconfig), kubeconfig
}
