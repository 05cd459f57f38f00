package v1

import (
	"cmp"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Plaintext says what becomes of clients that do not use TLS.
// +kubebuilder:validation:Enum=Drain;Allow;Refuse
type Plaintext string

const (
	// PlaintextDrain refuses them from the moment that there are none.
	PlaintextDrain Plaintext = "Drain"
	// PlaintextAllow serves them beside those that use TLS.
	PlaintextAllow Plaintext = "Allow"
	// PlaintextRefuse disconnects them.
	PlaintextRefuse Plaintext = "Refuse"
)

// TLS secures clients, replication, the voters' links and the operator's calls, on the same ports.
//
// +kubebuilder:validation:XValidation:rule="!(has(self.secretName) && has(self.extraNames))",fieldPath=".extraNames",message="extraNames are for a certificate that the operator issues, and secretName names one of your own"
type TLS struct {
	// SecretName names a Secret with tls.crt, tls.key and perhaps ca.crt, as cert-manager writes it.
	// By default the operator issues and renews a certificate.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$`
	// +optional
	SecretName string `json:"secretName,omitempty"`

	// ExtraNames are hosts and addresses for the operator's certificate, beside those of the Services and pods.
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=253
	// +kubebuilder:validation:items:Pattern=`^(\*\.)?[a-zA-Z0-9:]+([-.:]+[a-zA-Z0-9]+)*$`
	// +listType=set
	// +optional
	ExtraNames []string `json:"extraNames,omitempty"`

	// Plaintext says what becomes of clients without TLS. Drain, the default, refuses them once none is left;
	// Allow serves them; Refuse disconnects them.
	// +optional
	Plaintext Plaintext `json:"plaintext,omitempty"`
}

// TLSStatus is present while every member takes TLS.
type TLSStatus struct {
	// Required is true if clients without TLS are refused.
	Required bool `json:"required"`
	// NotAfter is when the certificate that members show runs out.
	NotAfter metav1.Time `json:"notAfter"`
}

// EffectiveOverlap is how long a replaced password works.
func (a Auth) EffectiveOverlap() time.Duration {
	return cmp.Or(a.Overlap, &metav1.Duration{Duration: 24 * time.Hour}).Duration
}

// Reasons about users and TLS.
const (
	ReasonApplied             Reason = "Applied"
	ReasonApplying            Reason = "Applying"
	ReasonClusterMissing      Reason = "ClusterMissing"
	ReasonInvalidRules        Reason = "InvalidRules"
	ReasonImageTooOld         Reason = "ImageTooOld"
	ReasonChangingTLS         Reason = "ChangingTLS"
	ReasonPlaintextClients    Reason = "PlaintextClients"
	ReasonCertificateMissing  Reason = "CertificateMissing"
	ReasonCertificateUnusable Reason = "CertificateUnusable"
)
