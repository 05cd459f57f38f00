package main

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
)

// clusterDomain finds DOMAIN in the search path that the kubelet gives a pod, which starts
// "NAMESPACE.svc.DOMAIN svc.DOMAIN". It asks no server, so the operator starts while DNS is down.
func clusterDomain(resolvConf string) string {
	for line := range strings.Lines(resolvConf) {
		fields := strings.Fields(line)
		if len(fields) >= 3 && fields[0] == "search" && strings.HasSuffix(fields[1], "."+fields[2]) {
			if domain, ok := strings.CutPrefix(fields[2], "svc."); ok {
				return strings.TrimSuffix(domain, ".")
			}
		}
	}
	return ""
}

func isOpenShift(connection *rest.Config) (bool, error) {
	client, err := discovery.NewDiscoveryClientForConfig(connection)
	if err != nil {
		return false, err
	}
	served, err := client.ServerGroups()
	if err != nil {
		return false, fmt.Errorf("listing the cluster's APIs: %w", err)
	}
	return slices.ContainsFunc(served.Groups, func(group metav1.APIGroup) bool { return group.Name == "security.openshift.io" }), nil
}
