package access

import (
	"cmp"
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	redkitev1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/controllers/certificates"
	"redkite.dev/redkite/controllers/grant"
	"redkite.dev/redkite/controllers/objects"
)

// maxCertificate keeps the internal Secret within its limit.
const maxCertificate = 128 << 10

// certificateSecret names the user's Secret, or the one with the operator's authority, which no pod mounts.
func certificateSecret(cluster *redkitev1.RedisCluster) string {
	return cmp.Or(cluster.Spec.TLS.SecretName, cluster.Name+"-ca")
}

// certificate returns the one that the spec asks for, or what is wrong with it, or neither without TLS.
func (r *reconciler) certificate(ctx context.Context, cluster *redkitev1.RedisCluster, internal *corev1.Secret, now time.Time) (*certificates.Certificate, grant.Note, error) {
	if cluster.Spec.TLS == nil {
		return nil, grant.Note{}, nil
	}
	given, name := cluster.Spec.TLS.SecretName, certificateSecret(cluster)
	secret, err := r.secret(ctx, cluster.Namespace, name)
	switch {
	case err != nil:
		return nil, grant.Note{}, err
	case given != "" && (secret == nil || len(secret.Data[certificates.ChainKey]) == 0):
		return nil, grant.Waiting(redkitev1.ReasonCertificateMissing, "Secret %s, from spec.tls.secretName, is missing or has no %s", name, certificates.ChainKey), nil
	case given == "" && secret != nil && !objects.Belongs(secret, cluster.Name):
		return nil, grant.Stalled(redkitev1.ReasonNameTaken, "Secret %s was not made by Redkite for this cluster", name), nil
	case given == "":
		issued := cmp.Or(secret.DeepCopy(), &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: cluster.Namespace, Name: name, Labels: labelsFor(cluster.Name)}})
		issued.OwnerReferences = internal.OwnerReferences // it is kept or deleted as the passwords are
		if issued.Data, err = certificates.Keep(issued.Data, r.hostNames(cluster), now); err == nil {
			err = r.save(ctx, secret, issued)
		}
		if err != nil {
			return nil, grant.Note{}, err
		}
		secret = issued
	}
	unusable := func(cause string) (*certificates.Certificate, grant.Note, error) {
		return nil, grant.Stalled(redkitev1.ReasonCertificateUnusable, "The certificate in Secret %s cannot be used: %s", name, cause), nil
	}
	switch certificate, err := certificates.Read(secret.Data); {
	case err != nil:
		return unusable(err.Error())
	case now.After(certificate.Leaf.NotAfter):
		return unusable("it ran out at " + certificate.Leaf.NotAfter.Format(time.RFC3339))
	case len(certificate.Chain)+len(certificate.Key)+len(certificate.Authorities) > maxCertificate:
		return unusable("with its key and authorities it is larger than 128 KiB")
	default:
		return certificate, grant.Note{}, nil
	}
}

// hostNames are all by which a client may reach the cluster. They do not depend on its mode or size.
func (r *reconciler) hostNames(cluster *redkitev1.RedisCluster) (hosts []string) {
	names := objects.Names(cluster.Name)
	for _, service := range []string{names.PrimaryService(), names.ReplicasService(), names.SentinelService(), names.HeadlessService(), "*." + names.HeadlessService()} {
		inNamespace := service + "." + cluster.Namespace
		hosts = append(hosts, service, inNamespace, inNamespace+".svc", inNamespace+".svc."+r.platform.ClusterDomain)
	}
	// The last are for kubectl port-forward.
	return append(append(hosts, cluster.Spec.TLS.ExtraNames...), "localhost", "127.0.0.1", "::1")
}
