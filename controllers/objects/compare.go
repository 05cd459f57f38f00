package objects

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// appliedAnnotation holds a digest of what was last applied. It shows that a field was taken
// out, which comparing the remaining ones cannot.
const appliedAnnotation = "redkite.dev/applied"

// Digest is a short hash of a value's JSON.
func Digest[T any](value T) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(fmt.Sprintf("%T is always valid JSON: %v", value, err))
	}
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:8])
}

// Fields returns the fields that applying an object would set.
func Fields(object metav1.Object) map[string]any {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	if err != nil {
		panic(fmt.Sprintf("%T is always valid JSON: %v", object, err))
	}
	delete(fields, "status")
	return fields
}

// Stamp readies a built object for applying and for Current.
func Stamp(object metav1.Object) {
	fields := Fields(object)
	if data, ok := fields["data"].(map[string]any); ok {
		// Only the keys: more people may read a Secret's annotations than its values.
		for key := range maps.Keys(data) {
			data[key] = nil
		}
	}
	object.SetAnnotations(merged(object.GetAnnotations(), map[string]string{appliedAnnotation: Digest(fields)}))
}

// SameStamp reports whether a stamped object is what was last applied to the live one.
func SameStamp(wanted, live metav1.Object) bool {
	return wanted.GetAnnotations()[appliedAnnotation] == live.GetAnnotations()[appliedAnnotation]
}

// Current reports whether applying a stamped object would leave the live one as it is.
func Current(wanted, live metav1.Object) bool {
	return equality.Semantic.DeepDerivative(Fields(wanted), Fields(live))
}
