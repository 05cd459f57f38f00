// Package grant decides what a cluster's access-file says: its users, the passwords that still work, and
// how far TLS has come. The file is kept in the Secret that members mount, so they need no operator to read it.
//
// The package is pure. TLS moves by one stage at a time, and a certificate is trusted before it is shown,
// each only once the members have the step before; so any two members can always talk.
package grant

import (
	"bytes"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	redkitev1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/controllers/certificates"
	"redkite.dev/redkite/server/admin"
)

const (
	// File is the access-file's key in the internal Secret.
	File = "access.json"
	// Annotation on the internal Secret holds the Progress.
	Annotation = "redkite.dev/access"
)

// Record is what the internal Secret holds about access.
type Record struct {
	admin.Access
	// Digest is the file's, or empty while there is none.
	Digest string
	// Authorities are what clients should trust.
	Authorities string
	Progress
}

// Progress is what is still under way.
type Progress struct {
	// Changed is when the file last changed, until every member has it.
	Changed time.Time `json:"changed,omitzero"`
	// Note is about TLS, as of a Generation of the cluster.
	Note       Note  `json:"note,omitzero"`
	Generation int64 `json:"generation,omitempty"`
}

// Note is a condition that holds, with its cause. The zero Note says that all is well.
type Note struct {
	Condition string           `json:"condition"`
	Reason    redkitev1.Reason `json:"reason"`
	Message   string           `json:"message"`
}

func noteOf(condition string) func(redkitev1.Reason, string, ...any) Note {
	return func(reason redkitev1.Reason, format string, args ...any) Note {
		return Note{condition, reason, fmt.Sprintf(format, args...)}
	}
}

// Notes of each condition.
var (
	Ready    = noteOf(redkitev1.ConditionReady)
	Waiting  = noteOf(redkitev1.ConditionReconciling)
	Stalled  = noteOf(redkitev1.ConditionStalled)
	degraded = noteOf(redkitev1.ConditionDegraded)
)

// Read takes the Record from an internal Secret, which may be nil. What someone has damaged reads as
// absent, and so is made again.
func Read(internal *corev1.Secret) (record Record) {
	if internal == nil {
		return record
	}
	if json.Unmarshal(internal.Data[File], &record.Access) != nil {
		return Record{}.withProgress(internal)
	}
	record.Digest, record.Authorities = admin.Digest(internal.Data[File]), string(internal.Data[certificates.AuthoritiesKey])
	return record.withProgress(internal)
}

func (r Record) withProgress(internal *corev1.Secret) Record {
	if json.Unmarshal([]byte(internal.Annotations[Annotation]), &r.Progress) != nil {
		r.Progress = Progress{}
	}
	return r
}

// Encode returns a value of this package or of admin as JSON.
func Encode[T admin.Access | admin.User | Progress](value T) []byte {
	text, err := json.Marshal(value)
	if err != nil {
		panic(fmt.Sprintf("%T is always valid JSON: %v", value, err))
	}
	return text
}

// Write puts the Record in an internal Secret, and leaves the rest of it alone.
func (r Record) Write(internal *corev1.Secret) {
	if r.Digest != "" {
		internal.Data[File] = Encode(r.Access)
	}
	if delete(internal.Data, certificates.AuthoritiesKey); r.Authorities != "" {
		internal.Data[certificates.AuthoritiesKey] = []byte(r.Authorities)
	}
	if delete(internal.Annotations, Annotation); r.Progress != (Progress{}) {
		metav1.SetMetaDataAnnotation(&internal.ObjectMeta, Annotation, string(Encode(r.Progress)))
	}
}

// ClientTLS is how the operator dials a cluster's processes; nil is plain text.
func ClientTLS(internal *corev1.Secret) *tls.Config { return Read(internal).TLS.Client() }

// Advertise turns the data of a Secret that applications read to TLS, once every member takes it.
func Advertise(data map[string][]byte, internal *corev1.Secret) {
	record := Read(internal)
	if record.TLS.Stage < admin.TLSDialled {
		return
	}
	for key, value := range data {
		if strings.HasSuffix(key, "uri") {
			data[key] = bytes.Replace(value, []byte("redis"), []byte("rediss"), 1)
		}
	}
	data["tls"] = []byte("true")
	if record.Authorities != "" {
		data[certificates.AuthoritiesKey] = []byte(record.Authorities)
	}
}

// Status is a cluster's status.tls.
func Status(internal *corev1.Secret) *redkitev1.TLSStatus {
	given := Read(internal).TLS
	shown := shownIn(given)
	if given.Stage < admin.TLSDialled || shown == nil {
		return nil
	}
	return &redkitev1.TLSStatus{Required: given.Stage == admin.TLSRequired, NotAfter: metav1.NewTime(shown.Leaf.NotAfter)}
}

// Awaited reports whether no member can start yet, for want of a certificate.
func Awaited(cluster *redkitev1.RedisCluster, internal *corev1.Secret) bool {
	return cluster.Spec.TLS != nil && Read(internal).Digest == ""
}

// Verdict says what stands between a cluster's TLS and its spec.
func Verdict(cluster *redkitev1.RedisCluster, internal *corev1.Secret) Note {
	record := Read(internal)
	switch {
	case record.Note != (Note{}) && record.Generation == cluster.Generation:
		return record.Note
	case record.Note != (Note{}) && record.Note.Condition != redkitev1.ConditionDegraded, !meets(record.TLS.Stage, cluster.Spec.TLS):
		return changing
	}
	return Note{}
}

// PasswordIn leaves out what `echo` or an editor puts around a password. The Secret may be nil.
func PasswordIn(secret *corev1.Secret, key string) string {
	if secret == nil {
		return ""
	}
	return strings.TrimRight(strings.TrimPrefix(string(secret.Data[key]), "\uFEFF"), "\r\n")
}
