// Package certstest issues certificates for tests.
package certstest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// Pair is a certificate for 127.0.0.1 and its key, in memory and as PEM files.
type Pair struct {
	tls.Certificate
	CertFile, KeyFile string
}

// NewAuthority returns a self-signed certificate that can issue others.
func NewAuthority(t testing.TB) *Pair { return issue(t, "authority", nil) }

// Issue returns a certificate, for servers and clients alike, signed by p. It also names any addresses given.
func (p *Pair) Issue(t testing.TB, commonName string, addresses ...net.IP) *Pair {
	return issue(t, commonName, p, addresses...)
}

// ClientConfig trusts p, and shows the given certificates.
func (p *Pair) ClientConfig(certificates ...tls.Certificate) *tls.Config {
	roots := x509.NewCertPool()
	roots.AddCert(p.Leaf)
	return &tls.Config{RootCAs: roots, Certificates: certificates}
}

func issue(t testing.TB, commonName string, issuer *Pair, addresses ...net.IP) *Pair {
	t.Helper()
	must := func(errs ...error) {
		if err := errors.Join(errs...); err != nil {
			t.Fatal(err)
		}
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(err)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: commonName}, IPAddresses: append([]net.IP{net.IPv4(127, 0, 0, 1)}, addresses...),
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
		BasicConstraintsValid: true, IsCA: issuer == nil,
	}
	if issuer == nil {
		issuer = &Pair{Certificate: tls.Certificate{Leaf: template, PrivateKey: key}}
	}
	certDER, certErr := x509.CreateCertificate(rand.Reader, template, issuer.Leaf, key.Public(), issuer.PrivateKey)
	keyDER, keyErr := x509.MarshalPKCS8PrivateKey(key)
	dir := t.TempDir()
	p := &Pair{CertFile: filepath.Join(dir, "tls.crt"), KeyFile: filepath.Join(dir, "tls.key")}
	must(certErr, keyErr,
		os.WriteFile(p.CertFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certDER}), 0o600),
		os.WriteFile(p.KeyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER}), 0o600))
	p.Certificate, err = tls.LoadX509KeyPair(p.CertFile, p.KeyFile)
	must(err)
	return p
}
