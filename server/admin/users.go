package admin

import (
	"crypto/sha256"
	"crypto/tls"
	"encoding/hex"
	"errors"
	"slices"
	"time"
)

// DescribeAccess says which access-file is in force. Data servers and voters answer it.
var DescribeAccess = Op[None, AccessReport]{"describe-access"}

// Access is the JSON of an access-file: who may log in, and how connections are secured. Every process of
// a cluster reads the same one, before it listens and whenever it changes. It holds a key, and is never logged.
type Access struct {
	// Passwords are the default user's, beside the one in requirepass-file. Without that file they mean nothing.
	Passwords []Password `json:"passwords,omitempty"`
	Users     []User     `json:"users,omitempty"`
	TLS       TLS        `json:"tls,omitzero"`
}

// Password is one that a user has, or had.
type Password struct {
	SHA256 string `json:"sha256"`
	// Replaced is when a newer one came, and Until when this one stops working. Both are zero for the newest.
	Replaced time.Time `json:"replaced,omitzero"`
	Until    time.Time `json:"until,omitzero"`
}

// User is an account that exists for as long as the file lists it.
type User struct {
	Name string `json:"name"`
	// Owner tells a user from an earlier one of its name, whose clients are disconnected.
	Owner     string     `json:"owner,omitempty"`
	Passwords []Password `json:"passwords"`
	// Rules are ACL rules about commands, keys and channels. If the server refuses them, Fallback holds.
	Rules    []string `json:"rules,omitempty"`
	Fallback []string `json:"fallback,omitempty"`
}

// TLSStage is how far TLS has come on port and primary-port. Processes one stage apart work together.
type TLSStage int

const (
	TLSOff TLSStage = iota
	// TLSOffered takes TLS beside plain text, on the same ports.
	TLSOffered
	// TLSDialled also connects to peers by TLS.
	TLSDialled
	// TLSInternal also ends the plain connections of peers and of the operator.
	TLSInternal
	// TLSRequired ends and refuses every plain connection.
	TLSRequired
)

// TLS is the one certificate that all of a cluster's processes show.
type TLS struct {
	Stage       TLSStage `json:"stage"`
	Certificate string   `json:"certificate"` // a chain, in PEM
	Key         string   `json:"key"`
	// Trusted are the Digests of the certificates that a peer may show.
	Trusted []string `json:"trusted"`
}

// Digest is the SHA-256 of a password, a certificate or a file, in hexadecimal.
func Digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// Client returns the configuration with which to dial the cluster's processes, or nil for plain text.
// A peer is known by its very certificate, so no other one of the same authority passes for it, and no
// date stops a failover.
func (t TLS) Client() *tls.Config {
	if t.Stage < TLSDialled {
		return nil
	}
	return &tls.Config{MinVersion: tls.VersionTLS12, InsecureSkipVerify: true, VerifyConnection: func(state tls.ConnectionState) error {
		if !slices.Contains(t.Trusted, Digest(state.PeerCertificates[0].Raw)) {
			return errors.New("the peer's certificate is not this cluster's")
		}
		return nil
	}}
}

// AccessReport is the answer of DescribeAccess.
type AccessReport struct {
	// Digest is that of the file in force, or empty for a process that has no access-file.
	Digest string `json:"digest"`
	// Refused says, by user, what is wrong with its Rules.
	Refused map[string]string `json:"refused,omitempty"`
	// SincePlain and SinceTLS are how long ago an application last had a connection of that kind,
	// or else how long ago the process started.
	SincePlain time.Duration `json:"sincePlain"`
	SinceTLS   time.Duration `json:"sinceTLS"`
}
