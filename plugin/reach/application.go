package reach

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	v1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/client"
	"redkite.dev/redkite/controllers/certificates"
	"redkite.dev/redkite/controllers/grant"
	"redkite.dev/redkite/controllers/objects"
)

// Application returns the options, but for Addr, of a client with the login in a Secret, or with no name in
// the cluster's own. An Addr is a pod's name, or a host and a port as the servers announce them.
func (a *API) Application(ctx context.Context, cluster *v1.RedisCluster, secretName string) (options client.Options, err error) {
	names, key := objects.Names(cluster.Name), objects.AuthPasswordKey
	if own := cluster.Spec.Auth.SecretRef; secretName == "" && own != nil && own.Name == names.AuthSecret() {
		key = cmp.Or(own.Key, key)
	}
	var login corev1.Secret
	if err := a.Read(ctx, cmp.Or(secretName, names.AuthSecret()), &login); err != nil {
		return options, err
	}
	if secretName != "" {
		options.User = grant.PasswordIn(&login, "username")
	}
	if options.Password = grant.PasswordIn(&login, key); options.Password == "" && (secretName != "" || !cluster.Spec.Auth.Disabled) {
		return options, fmt.Errorf("there is no %s in Secret %s", key, login.Name)
	}
	secure, err := a.trust(ctx, cluster, &login)
	options.Open = func(addr string) (net.Conn, error) {
		// A session outlasts any one interrupt.
		ctx, cancel := context.WithTimeoutCause(context.WithoutCancel(ctx), answerTime, errSilent)
		defer cancel()
		pods, err := a.Pods(ctx, cluster.Name)
		if err != nil {
			return nil, err
		}
		pod := podAt(pods, addr)
		if cluster.Spec.Services.PerPod != nil {
			latest, err := a.Cluster(ctx, cluster.Name)
			if err != nil {
				return nil, err
			}
			for name, announced := range latest.Status.Addresses {
				if strings.EqualFold(announced, addr) {
					pod = pods[name]
				}
			}
		}
		if !objects.Running(pod) {
			return nil, fmt.Errorf("no pod of %s runs there", cluster.Name)
		}
		place, _ := names.PlaceOf(pod.Name)
		return a.dial(ctx, pod.Name, place.Set.Port(), secure)
	}
	return options, err
}

// trust knows the servers by their very certificate or, for a user who may read only an application's Secret, as an application does.
func (a *API) trust(ctx context.Context, cluster *v1.RedisCluster, login *corev1.Secret) (*tls.Config, error) {
	if cluster.Status.TLS == nil {
		return nil, nil
	}
	servers, err := a.Servers(ctx, cluster.Name)
	if err == nil {
		return servers.tls, nil
	} else if !apierrors.IsForbidden(err) {
		return nil, err
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12, ServerName: cluster.Status.Host}
	if roots := x509.NewCertPool(); roots.AppendCertsFromPEM(login.Data[certificates.AuthoritiesKey]) {
		config.RootCAs = roots
	}
	return config, nil
}

func podAt(pods map[string]*corev1.Pod, addr string) *corev1.Pod {
	host := addr
	if split, _, err := net.SplitHostPort(addr); err == nil {
		host = split
	}
	for _, pod := range pods {
		if slices.ContainsFunc(pod.Status.PodIPs, func(ip corev1.PodIP) bool { return strings.EqualFold(ip.IP, host) }) {
			return pod
		}
	}
	return pods[objects.PodOf(host)]
}
