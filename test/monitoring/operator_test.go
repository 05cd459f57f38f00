//go:build clients

package monitoring

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
)

// startOperatorMetrics stands in for the operator, which needs Kubernetes, and returns its host and port.
func startOperatorMetrics(t *testing.T) string {
	operator := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintln(w, `redkite_backup_last_success_timestamp_seconds{namespace="team",redis_cluster="shop"} 1`)
	}))
	t.Cleanup(operator.Close)
	return operator.Listener.Addr().String()
}
