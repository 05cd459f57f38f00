package servers

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"redkite.dev/redkite/client"
)

// CertFile is the name in Dir of the self-signed certificate that EnableTLS makes.
const CertFile = "tls.crt"

// EnableTLS gives a server that has not started a second port, for TLS, and returns how to reach it.
func (p *Process) EnableTLS() (client.Options, error) {
	port, err := FreePort()
	if err != nil {
		return client.Options{}, err
	}
	certPEM, keyPEM, err := selfSigned()
	if err != nil {
		return client.Options{}, err
	}
	certPath, keyPath := filepath.Join(p.Dir, CertFile), filepath.Join(p.Dir, "tls.key")
	p.Args = append(p.Args, "--tls-port", strconv.Itoa(port), "--tls-auth-clients", "no",
		"--tls-cert-file", certPath, "--tls-key-file", keyPath)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(certPEM)
	options := client.Options{Addr: loopback(port), TLS: &tls.Config{RootCAs: roots}, Timeout: Patience}
	return options, errors.Join(os.WriteFile(certPath, certPEM, 0o600), os.WriteFile(keyPath, keyPEM, 0o600))
}

func selfSigned() (certPEM, keyPEM []byte, err error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	template := &x509.Certificate{NotAfter: time.Now().Add(24 * time.Hour), IPAddresses: []net.IP{{127, 0, 0, 1}}}
	template.Subject.CommonName = "test"
	certDER, certErr := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	keyDER, keyErr := x509.MarshalPKCS8PrivateKey(key)
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certDER}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER}), errors.Join(certErr, keyErr)
}
