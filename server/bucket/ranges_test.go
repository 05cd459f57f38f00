package bucket

import (
	"bytes"
	"context"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"redkite.dev/redkite/server/admin"
)

// A cutter drops the connection in the middle of a body.
type cutter struct {
	http.ResponseWriter
	writes int
}

func (c *cutter) Write(p []byte) (int, error) {
	if c.writes++; c.writes == 3 {
		panic(http.ErrAbortHandler)
	}
	return c.ResponseWriter.Write(p)
}

func TestAStreamIsOneVersionWholeOrFails(t *testing.T) {
	object := make([]byte, 4*firstPartSize+17)
	_, _ = rand.NewChaCha8([32]byte{}).Read(object) // it never fails
	for name, c := range map[string]struct {
		size    int
		meddle  func(get int64, w http.ResponseWriter, r *http.Request) http.ResponseWriter
		failure string
	}{
		"empty":       {},
		"whole parts": {size: 2 * firstPartSize},
		"a broken connection": {size: len(object), meddle: func(get int64, w http.ResponseWriter, _ *http.Request) http.ResponseWriter {
			if get == 2 {
				return &cutter{ResponseWriter: w}
			}
			return w
		}},
		"replaced midway": {size: len(object), failure: "s3://bucket/o", meddle: func(get int64, w http.ResponseWriter, _ *http.Request) http.ResponseWriter {
			if get > leastBuffers {
				w.Header().Set("ETag", `"second"`)
			}
			return w
		}},
		"ranges are ignored": {size: len(object), failure: "range", meddle: func(_ int64, w http.ResponseWriter, r *http.Request) http.ResponseWriter {
			r.Header.Del("Range")
			return w
		}},
	} {
		var gets atomic.Int64
		storage := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if w.Header().Set("ETag", `"first"`); r.Method == http.MethodGet && c.meddle != nil {
				w = c.meddle(gets.Add(1), w, r)
			}
			http.ServeContent(w, r, "", time.Unix(1e9, 0), bytes.NewReader(object[:c.size]))
		}))
		b, err := Open(admin.Bucket{Endpoint: storage.URL, Region: "r", Name: "bucket", AccessKeyID: "id", SecretAccessKey: "key"})
		if err != nil {
			t.Fatal(err)
		}
		var got []byte
		err = b.Stream(context.Background(), "o", func(r io.Reader) (err error) {
			got, err = io.ReadAll(r)
			return err
		})
		if !bytes.HasPrefix(object, got) || c.failure == "" && (err != nil || len(got) != c.size) ||
			c.failure != "" && (err == nil || !strings.Contains(err.Error(), c.failure)) {
			t.Errorf("%s: got %d bytes, %v", name, len(got), err)
		}
		b.Close()
		storage.Close()
	}
}
