package transfer

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	redkitev1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/server/admin"
)

// secrets reads values in one namespace until something is missing.
type secrets struct {
	reader    client.Reader
	namespace string
	read      map[redkitev1.SecretName]*corev1.Secret
	err       error
}

func (s *secrets) optional(ctx context.Context, name redkitev1.SecretName, key string) []byte {
	if name == "" || s.err != nil {
		return nil
	}
	if s.read == nil {
		s.read = map[redkitev1.SecretName]*corev1.Secret{}
	}
	if s.read[name] == nil {
		s.read[name] = &corev1.Secret{}
		if s.err = s.reader.Get(ctx, client.ObjectKey{Namespace: s.namespace, Name: string(name)}, s.read[name]); apierrors.IsNotFound(s.err) {
			s.err = fmt.Errorf("there is no Secret %s", name)
		}
	}
	return s.read[name].Data[key]
}

// value returns nil if no Secret is named.
func (s *secrets) value(ctx context.Context, name redkitev1.SecretName, key string) []byte {
	value := s.optional(ctx, name, key)
	if name != "" && s.err == nil && len(value) == 0 {
		s.err = fmt.Errorf("the Secret %s has no %s", name, key)
	}
	return value
}

// line drops the line end that a value gets from the file or the `echo` that it was made with.
func line(value []byte) string { return strings.TrimRight(string(value), "\r\n") }

func (s *secrets) password(ctx context.Context, ref *redkitev1.SecretKeyRef) string {
	if ref == nil {
		return ""
	}
	return line(s.value(ctx, redkitev1.SecretName(ref.Name), ref.Key))
}

// Reach returns what a server needs to use a directory of a bucket, with Secrets from the given namespace.
func Reach(ctx context.Context, reader client.Reader, namespace string, bucket *redkitev1.Bucket, directory string) (admin.Bucket, error) {
	s := &secrets{reader: reader, namespace: namespace}
	reached := admin.Bucket{
		Endpoint: bucket.Endpoint, Region: bucket.Region, Name: bucket.Name, Prefix: directory,
		CA:              s.value(ctx, bucket.CASecretName, "ca.crt"),
		AccessKeyID:     line(s.value(ctx, bucket.CredentialsSecretName, "AWS_ACCESS_KEY_ID")),
		SecretAccessKey: line(s.value(ctx, bucket.CredentialsSecretName, "AWS_SECRET_ACCESS_KEY")),
		SessionToken:    line(s.optional(ctx, bucket.CredentialsSecretName, "AWS_SESSION_TOKEN")),
	}
	return reached, s.err
}

func importSource(ctx context.Context, reader client.Reader, namespace string, spec *redkitev1.ImportSource) (*admin.ImportSource, error) {
	s := &secrets{reader: reader, namespace: namespace}
	source := &admin.ImportSource{Addresses: spec.Addresses, Username: spec.Username, Password: s.password(ctx, spec.PasswordSecretRef)}
	if sentinel := spec.Sentinel; sentinel != nil {
		source.MasterName, source.SentinelUsername, source.SentinelPassword = sentinel.MasterName, sentinel.Username, s.password(ctx, sentinel.PasswordSecretRef)
	}
	if tls := spec.TLS; tls != nil {
		source.TLS = &admin.SourceTLS{
			ServerName: tls.ServerName, CA: s.value(ctx, tls.CASecretName, "ca.crt"),
			Certificate: s.value(ctx, tls.CertificateSecretName, corev1.TLSCertKey), Key: s.value(ctx, tls.CertificateSecretName, corev1.TLSPrivateKeyKey),
		}
	}
	return source, s.err
}
