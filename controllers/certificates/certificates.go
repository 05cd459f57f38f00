// Package certificates issues and renews a cluster's certificate and its authority, and reads those of others.
//
// Both kinds are the data of a Secret, in cert-manager's shape. An authority is published years before it
// signs anything and until it has run out, so a client that reads ca.crt now and then never meets a stranger.
package certificates

import (
	"bytes"
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"slices"
	"time"
)

// The keys of a Secret.
const (
	ChainKey       = "tls.crt"
	PrivateKey     = "tls.key"
	AuthoritiesKey = "ca.crt"
	// signersKey has the private key of each of the authorities.
	signersKey = "ca.key"
)

const (
	day = 24 * time.Hour
	// Each is renewed when a third of its life is left.
	certificateLife = 90 * day
	authorityLife   = 3650 * day
	// skew is how far a client's clock may be behind.
	skew = time.Hour
)

// Certificate is what members show, in PEM.
type Certificate struct {
	Chain, Key string
	// Authorities may be empty, for a certificate that the system's vouch for.
	Authorities string
	Leaf        *x509.Certificate
}

// Read takes a certificate from a Secret's data, and leaves out all else that its files have. No error repeats any of it.
func Read(data map[string][]byte) (*Certificate, error) {
	chain, key := only("CERTIFICATE", data[ChainKey]), only("PRIVATE KEY", data[PrivateKey])
	pair, err := tls.X509KeyPair(chain, key)
	if err != nil {
		return nil, fmt.Errorf("%s and %s: %w", ChainKey, PrivateKey, err)
	}
	return &Certificate{Chain: string(chain), Key: string(key), Authorities: string(only("CERTIFICATE", data[AuthoritiesKey])), Leaf: pair.Leaf}, nil
}

// only returns the blocks of one kind. A file may be several joined, each with a byte order mark.
func only(kind string, file []byte) []byte {
	others := func(block []byte) bool { return !bytes.HasSuffix(block, []byte(kind+"-----\n")) }
	return slices.Concat(slices.DeleteFunc(blocks(bytes.ReplaceAll(file, []byte("\uFEFF"), nil)), others)...)
}

// Keep returns the data of the operator's own Secret as it should be now: the stored data, unless something
// in it is missing, due or for other names. The names are hosts and addresses; the first is the subject.
func Keep(stored map[string][]byte, names []string, now time.Time) (map[string][]byte, error) {
	authorities := readAuthorities(stored, now)
	if len(authorities) == 0 || due(authorities[len(authorities)-1].certificate, authorityLife, now) {
		successor, err := sign(&x509.Certificate{
			Subject: pkix.Name{Organization: []string{"Redkite"}, CommonName: "Redkite authority " + rand.Text()},
			IsCA:    true, MaxPathLenZero: true, KeyUsage: x509.KeyUsageCertSign,
		}, nil, now, authorityLife)
		if err != nil {
			return nil, err
		}
		authorities = append(authorities, successor)
	}
	data := map[string][]byte{ChainKey: stored[ChainKey], PrivateKey: stored[PrivateKey]}
	for _, authority := range authorities {
		data[AuthoritiesKey] = append(data[AuthoritiesKey], authority.certificatePEM()...)
		data[signersKey] = append(data[signersKey], authority.keyPEM...)
	}

	wanted := template(names)
	if current, err := Read(stored); err == nil && !due(current.Leaf, certificateLife, now) && sameNames(current.Leaf, wanted) &&
		slices.ContainsFunc(authorities, func(a *pair) bool { return current.Leaf.CheckSignatureFrom(a.certificate) == nil }) {
		return data, nil
	}
	// The oldest that will outlast it, since clients have known that one longest.
	signer := authorities[slices.IndexFunc(authorities, func(a *pair) bool { return a.certificate.NotAfter.After(now.Add(certificateLife)) })]
	issued, err := sign(wanted, signer, now, certificateLife)
	if err != nil {
		return nil, err
	}
	data[ChainKey], data[PrivateKey] = issued.certificatePEM(), issued.keyPEM
	return data, nil
}

func due(certificate *x509.Certificate, life time.Duration, now time.Time) bool {
	return certificate.NotAfter.Sub(now) < life/3
}

func template(names []string) *x509.Certificate {
	t := &x509.Certificate{
		Subject:  pkix.Name{Organization: []string{"Redkite"}, CommonName: names[0]},
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	for _, name := range names {
		if address := net.ParseIP(name); address != nil {
			t.IPAddresses = append(t.IPAddresses, address)
		} else {
			t.DNSNames = append(t.DNSNames, name)
		}
	}
	return t
}

func sameNames(a, b *x509.Certificate) bool {
	return slices.Equal(a.DNSNames, b.DNSNames) && slices.EqualFunc(a.IPAddresses, b.IPAddresses, net.IP.Equal)
}

type pair struct {
	certificate *x509.Certificate
	key         crypto.PrivateKey
	keyPEM      []byte
}

func (p *pair) certificatePEM() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: p.certificate.Raw})
}

// readAuthorities returns those that are whole and have not run out, oldest first.
func readAuthorities(stored map[string][]byte, now time.Time) (authorities []*pair) {
	keys := blocks(stored[signersKey])
	for _, certificate := range blocks(stored[AuthoritiesKey]) {
		for _, key := range keys {
			if read, err := tls.X509KeyPair(certificate, key); err == nil && read.Leaf.NotAfter.After(now) {
				authorities = append(authorities, &pair{read.Leaf, read.PrivateKey, key})
			}
		}
	}
	return authorities
}

// blocks splits PEM text.
func blocks(text []byte) (all [][]byte) {
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		all = append(all, pem.EncodeToMemory(block))
	}
	return all
}

// Union returns the certificates of both texts, each once.
func Union(first, second string) string {
	all := blocks([]byte(first))
	for _, block := range blocks([]byte(second)) {
		if !slices.ContainsFunc(all, func(known []byte) bool { return bytes.Equal(known, block) }) {
			all = append(all, block)
		}
	}
	return string(slices.Concat(all...))
}

// sign makes a key and its certificate, which with no signer signs itself.
func sign(certificate *x509.Certificate, signer *pair, now time.Time, life time.Duration) (*pair, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	certificate.NotBefore, certificate.NotAfter, certificate.BasicConstraintsValid = now.Add(-skew), now.Add(life), true
	if signer == nil {
		signer = &pair{certificate: certificate, key: key}
	}
	signed, err := x509.CreateCertificate(rand.Reader, certificate, signer.certificate, &key.PublicKey, signer.key)
	if err != nil {
		return nil, err
	}
	encoded, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return nil, err
	}
	parsed, err := x509.ParseCertificate(signed)
	return &pair{parsed, key, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encoded})}, err
}
