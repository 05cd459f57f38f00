package certs

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/youmark/pkcs8"

	"redkite.dev/redkite/server/admin"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/words"
)

// options are the settings that a TLS configuration depends on. They are zero while TLS is off.
type options struct {
	on, dials      bool
	server, client identity
	caFile, caDir  string
	clientAuth     config.ClientAuth
	protocols      string
	tickets        bool
}

// identity is a certificate and its key, in files or else given in PEM.
type identity struct{ certFile, keyFile, passphrase, certificate, key string }

// material is what one reading of the files gave.
type material struct{ server, client *tls.Config }

func optionsOf(s *config.Settings) options {
	if s.GivenTLS.Stage > admin.TLSOff {
		given := identity{certificate: s.GivenTLS.Certificate, key: s.GivenTLS.Key}
		return options{on: true, server: given, client: given, clientAuth: config.ClientAuthNo, protocols: s.TLSProtocols, tickets: s.TLSSessionCaching}
	}
	dials := s.TLSReplication || s.TLSCluster
	if s.TLSPort == 0 && !dials {
		return options{}
	}
	o := options{
		on: true, dials: dials,
		server: identity{certFile: s.Path(s.TLSCertFile), keyFile: s.Path(s.TLSKeyFile), passphrase: s.TLSKeyFilePass},
		client: identity{certFile: s.Path(s.TLSClientCertFile), keyFile: s.Path(s.TLSClientKeyFile), passphrase: s.TLSClientKeyFilePass},
		caFile: s.Path(s.TLSCACertFile), caDir: s.Path(s.TLSCACertDir),
		clientAuth: s.TLSAuthClients, protocols: s.TLSProtocols, tickets: s.TLSSessionCaching,
	}
	if o.client.certFile == "" && o.client.keyFile == "" {
		o.client = o.server
	}
	return o
}

func (o options) statFiles() []os.FileInfo {
	var found []os.FileInfo
	others, _ := o.directoryFiles() // load reports what is missing
	for _, path := range append(others, o.server.certFile, o.server.keyFile, o.client.certFile, o.client.keyFile, o.caFile) {
		if info, err := os.Stat(path); err == nil {
			found = append(found, info)
		}
	}
	return found
}

func (o options) directoryFiles() (paths []string, err error) {
	if o.caDir == "" {
		return nil, nil
	}
	entries, err := os.ReadDir(o.caDir)
	for _, entry := range entries {
		path := filepath.Join(o.caDir, entry.Name())
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			paths = append(paths, path)
		}
	}
	return paths, err
}

var clientAuthTypes = map[config.ClientAuth]tls.ClientAuthType{
	config.ClientAuthNo:       tls.NoClientCert,
	config.ClientAuthYes:      tls.RequireAndVerifyClientCert,
	config.ClientAuthOptional: tls.VerifyClientCertIfGiven,
}

func (o options) load() (*material, error) {
	if !o.on {
		return nil, nil
	}
	server, err := o.server.load()
	if err != nil {
		return nil, fmt.Errorf("tls-cert-file and tls-key-file: %w", err)
	}
	client, err := o.client.load()
	if err != nil {
		return nil, fmt.Errorf("tls-client-cert-file and tls-client-key-file: %w", err)
	}
	authorities, err := o.loadAuthorities()
	if err != nil {
		return nil, err
	}
	oldest, newest, err := parseProtocols(o.protocols)
	if err != nil {
		return nil, err
	}
	return &material{
		server: &tls.Config{
			MinVersion: oldest, MaxVersion: newest, Certificates: []tls.Certificate{server},
			ClientAuth: clientAuthTypes[o.clientAuth], ClientCAs: authorities, SessionTicketsDisabled: !o.tickets,
			DynamicRecordSizingDisabled: true, // small first records suit browsers, and cost a server more writes
		},
		client: &tls.Config{
			MinVersion: oldest, MaxVersion: newest, Certificates: []tls.Certificate{client},
			InsecureSkipVerify: true, VerifyConnection: verifyChain(authorities),
		},
	}, nil
}

func (o options) loadAuthorities() (*x509.CertPool, error) {
	paths, err := o.directoryFiles()
	if err != nil {
		return nil, fmt.Errorf("tls-ca-cert-dir: %w", err)
	}
	if o.caFile != "" {
		paths = append(paths, o.caFile)
	}
	pool, found := x509.NewCertPool(), false
	for _, path := range paths {
		text, err := words.ReadFile(path)
		if err != nil {
			return nil, fmt.Errorf("TLS authorities: %w", err)
		}
		if pool.AppendCertsFromPEM([]byte(text)) {
			found = true
		} else if path == o.caFile {
			return nil, fmt.Errorf("tls-ca-cert-file: %s has no PEM certificate", path)
		}
	}
	if !found && (o.dials || o.clientAuth != config.ClientAuthNo) {
		return nil, errors.New("tls-auth-clients, tls-replication and tls-cluster need an authority from tls-ca-cert-file or tls-ca-cert-dir")
	}
	return pool, nil
}

func (id identity) load() (tls.Certificate, error) {
	if id.certificate != "" {
		return tls.X509KeyPair([]byte(id.certificate), []byte(id.key))
	}
	if id.certFile == "" || id.keyFile == "" {
		return tls.Certificate{}, errors.New("both must be set")
	}
	chain, err := words.ReadFile(id.certFile)
	if err != nil {
		return tls.Certificate{}, err
	}
	text, err := words.ReadFile(id.keyFile)
	if err != nil {
		return tls.Certificate{}, err
	}
	key, err := decrypt([]byte(text), []byte(id.passphrase))
	if err != nil {
		return tls.Certificate{}, fmt.Errorf("decrypting %s with its passphrase: %w", id.keyFile, err)
	}
	return tls.X509KeyPair([]byte(chain), key)
}

// decrypt returns the PEM of a key without the encryption of either of OpenSSL's kinds.
func decrypt(text, passphrase []byte) ([]byte, error) {
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		if block.Headers["DEK-Info"] != "" {
			der, err := x509.DecryptPEMBlock(block, passphrase) //nolint:staticcheck // a weak format, but people have such keys
			return pem.EncodeToMemory(&pem.Block{Type: block.Type, Bytes: der}), err
		}
		if block.Type == "ENCRYPTED PRIVATE KEY" {
			key, err := pkcs8.ParsePKCS8PrivateKey(block.Bytes, passphrase)
			if err != nil {
				return nil, err
			}
			der, err := x509.MarshalPKCS8PrivateKey(key)
			return pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}), err
		}
	}
	return text, nil
}

var versions = map[string]uint16{"tlsv1": tls.VersionTLS10, "tlsv1.1": tls.VersionTLS11, "tlsv1.2": tls.VersionTLS12, "tlsv1.3": tls.VersionTLS13}

func parseProtocols(list string) (oldest, newest uint16, err error) {
	names := strings.Fields(list)
	if len(names) == 0 {
		return tls.VersionTLS12, tls.VersionTLS13, nil
	}
	oldest = tls.VersionTLS13
	for _, name := range names {
		version, ok := versions[strings.ToLower(name)]
		if !ok {
			return 0, 0, fmt.Errorf("tls-protocols: %q is none of TLSv1, TLSv1.1, TLSv1.2 and TLSv1.3", name)
		}
		oldest, newest = min(oldest, version), max(newest, version)
	}
	return oldest, newest, nil
}
