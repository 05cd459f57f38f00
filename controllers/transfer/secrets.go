package transfer

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	redkitev1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/controllers/grant"
	"redkite.dev/redkite/controllers/objects"
	"redkite.dev/redkite/server/admin"
)

// secrets reads values in one namespace until something is missing.
type secrets struct {
	reader    client.Reader
	namespace string
	read      map[redkitev1.SecretName]*corev1.Secret
	err       error
}

// text returns a value without what `echo` or an editor puts around it, or "" if no Secret is named.
func (s *secrets) text(ctx context.Context, name redkitev1.SecretName, key string) string {
	if name == "" || s.err != nil {
		return ""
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
	return grant.PasswordIn(s.read[name], key)
}

func (s *secrets) required(ctx context.Context, name redkitev1.SecretName, key string) string {
	value := s.text(ctx, name, key)
	if name != "" && s.err == nil && strings.TrimSpace(value) == "" {
		s.err = fmt.Errorf("the Secret %s has no %s", name, key)
	}
	return value
}

// password is one that will be sent to an address of the spec's choice, so of Redkite's own it is only an application's.
func (s *secrets) password(ctx context.Context, ref *redkitev1.SecretKeyRef) string {
	if ref == nil || ref.Name == "" {
		return ""
	}
	name := redkitev1.SecretName(ref.Name)
	password := s.required(ctx, name, ref.Key)
	if s.err == nil && ref.Key != objects.AuthPasswordKey && s.read[name].Labels[redkitev1.ManagedByLabel] == redkitev1.ManagedBy {
		s.err = fmt.Errorf("%s in the Secret %s is Redkite's own, and is sent nowhere", ref.Key, name)
	}
	return password
}

// Reach returns what a server needs to use a directory of a bucket, with Secrets from the given namespace.
func Reach(ctx context.Context, reader client.Reader, namespace string, bucket *redkitev1.Bucket, directory string) (admin.Bucket, error) {
	s := &secrets{reader: reader, namespace: namespace}
	reached := admin.Bucket{
		Endpoint: bucket.Endpoint, Region: bucket.Region, Name: bucket.Name, Prefix: directory,
		CA:              []byte(s.required(ctx, bucket.CASecretName, "ca.crt")),
		AccessKeyID:     strings.TrimSpace(s.required(ctx, bucket.CredentialsSecretName, "AWS_ACCESS_KEY_ID")),
		SecretAccessKey: strings.TrimSpace(s.required(ctx, bucket.CredentialsSecretName, "AWS_SECRET_ACCESS_KEY")),
		SessionToken:    strings.TrimSpace(s.text(ctx, bucket.CredentialsSecretName, "AWS_SESSION_TOKEN")),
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
			ServerName: tls.ServerName, CA: []byte(s.required(ctx, tls.CASecretName, "ca.crt")),
			Certificate: []byte(s.required(ctx, tls.CertificateSecretName, corev1.TLSCertKey)), Key: []byte(s.required(ctx, tls.CertificateSecretName, corev1.TLSPrivateKeyKey)),
		}
	}
	return source, s.err
}
