package backup

import (
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"redkite.dev/redkite/server/admin"
	"redkite.dev/redkite/test/s3"
	"redkite.dev/redkite/test/servers"
)

var quiet = log.New(io.Discard, "", 0)

// proxy returns a way to the S3 server that keeps the signed Host.
func proxy() *httputil.ReverseProxy {
	p := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: storage.Addr})
	p.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	return p
}

func TestAnEndpointWithItsOwnCAAndWrongKeys(t *testing.T) {
	t.Parallel()
	place := newPlace(t)
	front := httptest.NewUnstartedServer(proxy())
	front.Config.ErrorLog = quiet
	front.StartTLS()
	defer front.Close()
	source, server := standalone(t)
	server.Connect(t).Must("SET", "k", "v")
	place.Endpoint = front.URL
	_, err := source.find(place, admin.Point{})
	wantError(t, err, "certificate")
	place.CA = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw})
	source.backUp(place, "secure", "")

	place.SecretAccessKey = "a wrong secret"
	failure := upload(t, server, admin.SnapshotOrder{Bucket: place, Backup: "denied"}).Failure
	if !strings.Contains(failure, "signature") || strings.Contains(failure+server.Log(), place.SecretAccessKey) {
		t.Errorf("with a wrong key: %q", failure)
	}
	place.Endpoint = "http://user:hunter2@" + storage.Addr
	if _, err := source.find(place, admin.Point{}); err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("with a password in the endpoint: %v", err)
	}
}

func TestAWorkloadIdentityIsExchangedForKeys(t *testing.T) {
	t.Parallel()
	place := newPlace(t)
	place.AccessKeyID, place.SecretAccessKey = "", ""
	sts := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("WebIdentityToken") != "the pod's token" || r.FormValue("RoleArn") != "arn:role" {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		fmt.Fprintf(w, `<AssumeRoleWithWebIdentityResponse xmlns="https://sts.amazonaws.com/doc/2011-06-15/"><AssumeRoleWithWebIdentityResult><Credentials>
			<AccessKeyId>%s</AccessKeyId><SecretAccessKey>%s</SecretAccessKey><Expiration>%s</Expiration>
			</Credentials></AssumeRoleWithWebIdentityResult></AssumeRoleWithWebIdentityResponse>`,
			s3.AccessKeyID, s3.SecretAccessKey, time.Now().Add(time.Hour).Format(time.RFC3339))
	}))
	defer sts.Close()
	token := filepath.Join(t.TempDir(), "token")
	must(t, os.WriteFile(token, []byte("the pod's token"), 0o600))
	server := servers.Prepare(t, servers.Redkite)
	server.Env = []string{"AWS_WEB_IDENTITY_TOKEN_FILE=" + token, "AWS_ROLE_ARN=arn:role", "AWS_ENDPOINT_URL_STS=" + sts.URL}
	must(t, server.Start())
	if u := upload(t, server, admin.SnapshotOrder{Bucket: place, Backup: "identity"}); u.File == nil {
		t.Fatal(u.Failure)
	}
}
