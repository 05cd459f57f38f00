package certificates

import (
	"bytes"
	"crypto/x509"
	"maps"
	"strings"
	"testing"
	"time"
)

var (
	names = []string{"shop", "*.shop-headless.ns.svc.cluster.local", "192.0.2.7"}
	start = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
)

func keep(t *testing.T, stored map[string][]byte, names []string, now time.Time) map[string][]byte {
	t.Helper()
	data, err := Keep(stored, names, now)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func verify(t *testing.T, data map[string][]byte, authorities []byte, host string, now time.Time) error {
	t.Helper()
	certificate, err := Read(data)
	if err != nil {
		t.Fatal(err)
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(authorities)
	_, err = certificate.Leaf.Verify(x509.VerifyOptions{Roots: roots, DNSName: host, CurrentTime: now})
	return err
}

func TestAClientWithTwoYearOldAuthoritiesIsNeverRefused(t *testing.T) {
	const step, lag = 10 * day, 73
	var data map[string][]byte
	var published [][]byte
	renewals := 0
	for now := start; now.Before(start.AddDate(25, 0, 0)); now = now.Add(step) {
		next := keep(t, data, names, now)
		if !bytes.Equal(next[ChainKey], data[ChainKey]) {
			renewals++
		}
		data, published = next, append(published, next[AuthoritiesKey])
		// It also holds if the operator is then away for 20 days.
		if err := verify(t, data, published[max(0, len(published)-1-lag)], "shop-shard-0-1.shop-headless.ns.svc.cluster.local", now.Add(2*step)); err != nil {
			t.Fatalf("%s: %v", now, err)
		}
		if count := len(blocks(data[AuthoritiesKey])); count > 2 {
			t.Fatalf("%s: %d authorities", now, count)
		}
	}
	if renewals > 25*6 {
		t.Errorf("%d renewals in 25 years", renewals)
	}
}

func TestOnlyWhatIsWrongIsReplaced(t *testing.T) {
	first := keep(t, nil, names, start)
	if again := keep(t, first, names, start.Add(59*day)); !maps.EqualFunc(first, again, bytes.Equal) {
		t.Error("nothing was due, and something changed")
	}
	renamed := keep(t, first, append(names, "redis.example.com"), start)
	for _, host := range []string{"redis.example.com", "192.0.2.7"} {
		if err := verify(t, renamed, first[AuthoritiesKey], host, start); err != nil {
			t.Error(err)
		}
	}
	for key := range first {
		damaged := maps.Clone(first)
		damaged[key] = []byte("-----BEGIN")
		mended := keep(t, damaged, names, start)
		if err := verify(t, mended, mended[AuthoritiesKey], "shop", start); err != nil {
			t.Errorf("without %s: %v", key, err)
		}
	}
}

func TestReadTakesFilesAsSavedAndRefusesAStrangersKey(t *testing.T) {
	data, other := keep(t, nil, names, start), keep(t, nil, names, start)
	for key, text := range data {
		data[key] = []byte("\uFEFF" + strings.ReplaceAll(string(text), "\n", "\r\n"))
	}
	if _, err := Read(data); err != nil {
		t.Error(err)
	}
	data[PrivateKey] = other[PrivateKey]
	if _, err := Read(data); err == nil || !strings.Contains(err.Error(), "does not match") {
		t.Errorf("another's key: %v", err)
	}
}
