package bucket

import (
	"crypto/x509"
	"errors"
	"sync"

	"golang.org/x/crypto/x509roots/fallback/bundle"
)

// Trust returns the certificates in some PEM, or with none the public ones.
func Trust(ca []byte) (*x509.CertPool, error) {
	if len(ca) == 0 {
		return publicRoots()
	}
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM(ca) {
		return nil, errors.New("the CA holds no PEM certificate")
	}
	return pool, nil
}

// publicRoots are the system's. The server's image has none, so Go's own stand in; they are parsed only when
// they are needed, to keep them out of an idle server's memory.
var publicRoots = sync.OnceValues(func() (*x509.CertPool, error) {
	pool, err := x509.SystemCertPool()
	if err != nil || !pool.Equal(x509.NewCertPool()) {
		return pool, err
	}
	for root := range bundle.Roots() {
		certificate, err := x509.ParseCertificate(root.Certificate)
		if err != nil {
			return nil, err
		}
		pool.AddCertWithConstraint(certificate, root.Constraint)
	}
	return pool, nil
})
