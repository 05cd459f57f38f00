package main

import "testing"

func TestClusterDomain(t *testing.T) {
	for resolvConf, want := range map[string]string{
		"search shop.svc.cluster.local svc.cluster.local cluster.local\nnameserver 10.96.0.10\n": "cluster.local",
		"nameserver ::1\r\nsearch\tsvc.svc.k8s.example. svc.k8s.example. corp.example\r\n":       "k8s.example",
		"search corp.example svc.corp.other\n":                                                   "",
		"# search a.svc.old svc.old\n":                                                           "",
		"":                                                                                       "",
	} {
		if got := clusterDomain(resolvConf); got != want {
			t.Errorf("%q gave %q, want %q", resolvConf, got, want)
		}
	}
}
