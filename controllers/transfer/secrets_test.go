package transfer

import (
	"context"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	redkitev1 "redkite.dev/redkite/api/v1"
)

// oneSecret answers to every name.
type oneSecret struct {
	client.Reader
	corev1.Secret
}

func (s *oneSecret) Get(_ context.Context, _ client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	s.DeepCopyInto(into.(*corev1.Secret))
	return nil
}

func secretOf(saved func(string) string, keys ...string) *oneSecret {
	s := &oneSecret{Secret: corev1.Secret{Data: map[string][]byte{}}}
	for _, key := range keys {
		s.Data[key] = []byte(saved("value"))
	}
	return s
}

func TestSecretsAreTakenAsPeopleSaveThem(t *testing.T) {
	bucket := &redkitev1.Bucket{CredentialsSecretName: "s", CASecretName: "s"}
	from := &redkitev1.ImportSource{
		PasswordSecretRef: &redkitev1.SecretKeyRef{Name: "s", Key: "password"},
		TLS:               &redkitev1.ImportTLS{CASecretName: "s", CertificateSecretName: "s"},
	}
	keys := []string{"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "password", "ca.crt", "tls.crt", "tls.key"}
	for _, form := range []string{"%", "%\n", "%\r\n", "\uFEFF%", "\uFEFF%\r\n\r\n"} {
		secret := secretOf(func(value string) string { return strings.Replace(form, "%", value, 1) }, keys...)
		b, err := Reach(t.Context(), secret, "ours", bucket, "")
		source, sourceErr := importSource(t.Context(), secret, "ours", from)
		if err != nil || sourceErr != nil {
			t.Fatal(err, sourceErr)
		}
		for i, got := range []string{b.AccessKeyID, b.SecretAccessKey, b.SessionToken, source.Password, string(b.CA), string(source.TLS.CA), string(source.TLS.Certificate), string(source.TLS.Key)} {
			if got != "value" {
				t.Errorf("%q: value %d is %q", form, i, got)
			}
		}
	}

	padded := secretOf(func(value string) string { return " " + value + " \n" }, keys...)
	b, _ := Reach(t.Context(), padded, "ours", bucket, "")
	if source, _ := importSource(t.Context(), padded, "ours", from); b.SecretAccessKey != "value" || source.Password != " value " {
		t.Errorf("a key has no blanks and a password may, but got %q and %q", b.SecretAccessKey, source.Password)
	}
	// With no key, a pod would use its workload identity.
	if _, err := Reach(t.Context(), secretOf(func(string) string { return " \n" }, keys...), "ours", &redkitev1.Bucket{CredentialsSecretName: "s"}, ""); err == nil {
		t.Error("a blank key was taken")
	}
}

func TestAnImportSendsNoPasswordOfAnOperatorOrAMember(t *testing.T) {
	secret := secretOf(strings.Clone, "password", "operator-password", "member-password", "access.json", "ca.key")
	secret.Labels = map[string]string{redkitev1.ManagedByLabel: redkitev1.ManagedBy}
	for key := range secret.Data {
		ref := &redkitev1.SecretKeyRef{Name: "other", Key: key}
		for _, from := range []*redkitev1.ImportSource{{PasswordSecretRef: ref}, {Sentinel: &redkitev1.ImportSentinel{PasswordSecretRef: ref}}} {
			if _, err := importSource(t.Context(), secret, "ours", from); (err == nil) != (key == "password") {
				t.Errorf("%s: got %v", key, err)
			}
		}
	}
}
