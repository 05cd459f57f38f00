//go:build clients

package clients

// The Go code of docs/connecting.md, which a test holds equal to the page's.

import (
	"crypto/tls"
	"crypto/x509"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
)

type Secret struct {
	keys map[string]string
	tls  *tls.Config
}

func ReadSecret(dir string) (Secret, error) {
	s := Secret{keys: map[string]string{}}
	for _, key := range []string{"host", "port", "username", "password", "sentinels", "sentinel-master", "tls", "ca.crt"} {
		value, err := os.ReadFile(filepath.Join(dir, key))
		if err != nil && !os.IsNotExist(err) {
			return s, err
		}
		s.keys[key] = string(value)
	}
	if s.keys["tls"] != "" {
		s.tls = &tls.Config{}
		if roots := x509.NewCertPool(); roots.AppendCertsFromPEM([]byte(s.keys["ca.crt"])) {
			s.tls.RootCAs = roots
		}
	}
	return s, nil
}

func (s Secret) Plain() redis.UniversalClient {
	return redis.NewClient(&redis.Options{
		Addr:     net.JoinHostPort(s.keys["host"], s.keys["port"]),
		Username: s.keys["username"], Password: s.keys["password"], TLSConfig: s.tls,
	})
}

func (s Secret) Sentinel() redis.UniversalClient {
	return redis.NewFailoverClient(&redis.FailoverOptions{
		SentinelAddrs: strings.Split(s.keys["sentinels"], ","), MasterName: s.keys["sentinel-master"],
		SentinelUsername: s.keys["username"], SentinelPassword: s.keys["password"],
		Username: s.keys["username"], Password: s.keys["password"], TLSConfig: s.tls,
	})
}

func (s Secret) Cluster() redis.UniversalClient {
	return redis.NewClusterClient(&redis.ClusterOptions{
		Addrs:    []string{net.JoinHostPort(s.keys["host"], s.keys["port"])},
		Username: s.keys["username"], Password: s.keys["password"], TLSConfig: s.tls,
		ClusterStateReloadInterval: 5 * time.Second, // by default it keeps to a frozen primary for a minute
	})
}
