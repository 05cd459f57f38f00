package certs

import (
	"crypto/tls"
	"encoding/pem"
	"errors"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/youmark/pkcs8"

	"redkite.dev/redkite/server/certs/certstest"
	"redkite.dev/redkite/server/config"
)

func open(t *testing.T, authority, server *certstest.Pair) (*Source, *config.Store) {
	t.Helper()
	s := config.Default()
	s.TLSPort, s.TLSCertFile, s.TLSKeyFile, s.TLSCACertFile = 1, server.CertFile, server.KeyFile, authority.CertFile
	store := config.NewStore(s)
	source, err := New(store, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	return source, store
}

// handshake returns the common names that the client and the server saw, or "refused".
func handshake(t *testing.T, source *Source, client *tls.Config) string {
	t.Helper()
	listener, err := tls.Listen("tcp", "127.0.0.1:0", source.Server())
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	go func() {
		if conn, err := listener.Accept(); err == nil {
			defer conn.Close()
			if secure := conn.(*tls.Conn); secure.Handshake() == nil {
				_, _ = io.WriteString(conn, "/"+CommonName(secure))
			}
		}
	}()
	conn, err := tls.Dial("tcp", listener.Addr().String(), client)
	if err != nil {
		return "refused"
	}
	defer conn.Close()
	seen, err := io.ReadAll(conn)
	if err != nil {
		return "refused"
	}
	return conn.ConnectionState().PeerCertificates[0].Subject.CommonName + string(seen)
}

func TestClientCertificates(t *testing.T) {
	authority := certstest.NewAuthority(t)
	source, store := open(t, authority, authority.Issue(t, "server"))
	stranger, foreign := authority.ClientConfig(), certstest.NewAuthority(t).Issue(t, "stranger")
	stranger.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &foreign.Certificate, nil }
	clients := []*tls.Config{authority.ClientConfig(authority.Issue(t, "app").Certificate), authority.ClientConfig(), stranger}
	for mode, want := range map[string][3]string{
		"yes":      {"server/app", "refused", "refused"},
		"optional": {"server/app", "server/", "refused"},
		"no":       {"server/", "server/", "server/"},
	} {
		if err := store.Set("tls-auth-clients", mode); err != nil {
			t.Fatal(err)
		}
		for i, client := range clients {
			if got := handshake(t, source, client); got != want[i] {
				t.Errorf("%s, client %d: %s, want %s", mode, i, got, want[i])
			}
		}
	}
}

func TestReloadWaitsForAMatchingPair(t *testing.T) {
	authority := certstest.NewAuthority(t)
	old, next := authority.Issue(t, "old"), authority.Issue(t, "next")
	source, _ := open(t, authority, old)
	client := authority.ClientConfig(authority.Issue(t, "app").Certificate)
	for _, step := range [][3]string{{next.CertFile, old.CertFile, "old/app"}, {next.KeyFile, old.KeyFile, "next/app"}} {
		if err := os.Rename(step[0], step[1]); err != nil {
			t.Fatal(err)
		}
		if got := handshake(t, source, client); got != step[2] {
			t.Errorf("%s, want %s", got, step[2])
		}
	}
}

func TestPeersTrustOnlyTheirAuthority(t *testing.T) {
	ours, theirs := certstest.NewAuthority(t), certstest.NewAuthority(t)
	source, _ := open(t, ours, ours.Issue(t, "member"))
	impostor, _ := open(t, ours, theirs.Issue(t, "impostor"))
	client, err := source.Client()
	if err != nil || handshake(t, source, client) != "member/member" || handshake(t, impostor, client) != "refused" {
		t.Errorf("wrong trust, %v", err)
	}
}

func TestSettings(t *testing.T) {
	authority := certstest.NewAuthority(t)
	server := authority.Issue(t, "server")
	source, store := open(t, authority, server)
	der, err := pkcs8.MarshalPrivateKey(server.PrivateKey, []byte("phrase"), nil)
	locked := filepath.Join(t.TempDir(), "locked.key")
	text := strings.ReplaceAll(string(pem.EncodeToMemory(&pem.Block{Type: "ENCRYPTED PRIVATE KEY", Bytes: der})), "\n", "\r\n")
	if err := errors.Join(err, os.WriteFile(locked, []byte("\xef\xbb\xbf"+text), 0o600)); err != nil {
		t.Fatal(err)
	}
	for _, pairs := range [][]string{
		{"tls-key-file", locked}, {"tls-key-file", locked, "tls-key-file-pass", "wrong"}, {"tls-key-file", authority.KeyFile},
		{"tls-ca-cert-file", ""}, {"tls-ca-cert-file", server.KeyFile}, {"tls-protocols", "SSLv3"},
	} {
		if err := store.Set(pairs...); !errors.Is(err, errUpdate) {
			t.Errorf("%q: %v", pairs, err)
		}
	}
	if err := store.Set("tls-key-file", locked, "tls-key-file-pass", "phrase", "tls-protocols", "TLSv1.3",
		"tls-ca-cert-file", "", "tls-ca-cert-dir", filepath.Dir(authority.CertFile)); err != nil {
		t.Fatal(err)
	}
	client := authority.ClientConfig(authority.Issue(t, "app").Certificate)
	if got := handshake(t, source, client); got != "server/app" {
		t.Error(got)
	}
	if client.MaxVersion = tls.VersionTLS12; handshake(t, source, client) != "refused" {
		t.Error("TLS 1.2 was accepted")
	}
}
