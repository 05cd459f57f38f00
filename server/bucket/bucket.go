// Package bucket reads and writes objects in S3-compatible storage, with bounded memory and no local file.
//
// An object appears whole or not at all. No error holds a secret. Credentials are the given keys or the
// workload identity that the environment names: a machine's metadata service is never asked.
package bucket

import (
	"bytes"
	"cmp"
	"context"
	"crypto/md5"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"redkite.dev/redkite/server/admin"
)

// patience bounds one request, and a silence within a download.
const patience = 2 * time.Minute

// Bucket is the objects under one prefix. Names are relative to that.
type Bucket struct {
	client       *minio.Core
	transport    *http.Transport
	name, prefix string
}

// Open makes no request. The caller closes the Bucket.
func Open(place admin.Bucket) (*Bucket, error) {
	endpoint, err := url.Parse(cmp.Or(place.Endpoint, "https://s3.amazonaws.com"))
	if err != nil || endpoint.Host == "" || endpoint.User != nil || strings.Trim(endpoint.Path, "/") != "" ||
		endpoint.Scheme != "http" && endpoint.Scheme != "https" {
		return nil, errors.New("the endpoint must be http://HOST[:PORT] or https://HOST[:PORT]")
	}
	secure := endpoint.Scheme == "https"
	transport, err := minio.DefaultTransport(secure)
	if err != nil {
		return nil, err
	}
	if secure {
		if transport.TLSClientConfig.RootCAs, err = Trust(place.CA); err != nil {
			return nil, err
		}
	}
	keys, err := credentialsFor(place)
	if err != nil {
		return nil, err
	}
	client, err := minio.NewCore(endpoint.Host, &minio.Options{Creds: keys, Secure: secure, Transport: transport, Region: place.Region, MaxRetries: 4})
	if err != nil {
		return nil, err
	}
	return &Bucket{client, transport, place.Name, strings.Trim(place.Prefix, "/")}, nil
}

func credentialsFor(place admin.Bucket) (*credentials.Credentials, error) {
	if place.AccessKeyID != "" {
		return credentials.NewStaticV4(place.AccessKeyID, place.SecretAccessKey, place.SessionToken), nil
	}
	// The token service does not share the endpoint's CA, so it gets a client of its own.
	roots, err := Trust(nil)
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true}
	identity := &credentials.IAM{Client: &http.Client{Timeout: patience, Transport: transport}}
	switch {
	case os.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE") != "":
		identity.Endpoint = os.Getenv("AWS_ENDPOINT_URL_STS")
	case os.Getenv("AWS_CONTAINER_CREDENTIALS_FULL_URI") == "": // the library would go on to the metadata service
		return nil, errors.New("no keys are given, and the pod has no workload identity: " +
			"neither AWS_WEB_IDENTITY_TOKEN_FILE nor AWS_CONTAINER_CREDENTIALS_FULL_URI is set")
	}
	return credentials.New(identity), err
}

// Close drops idle connections.
func (b *Bucket) Close() { b.transport.CloseIdleConnections() }

func (b *Bucket) key(name string) string { return path.Join(b.prefix, name) }

// URL names an object or a directory for people.
func (b *Bucket) URL(name string) string { return "s3://" + path.Join(b.name, b.key(name)) }

// explain names the object in an error. A missing object is fs.ErrNotExist.
func (b *Bucket) explain(name string, err error) error {
	if err == nil {
		return nil
	}
	if minio.ToErrorResponse(err).Code == minio.NoSuchKey {
		err = fs.ErrNotExist
	}
	return fmt.Errorf("%s: %w", b.URL(name), err)
}

// digest lets the storage refuse what was damaged on the way. Buckets with object locks demand it.
func digest(data []byte) string {
	sum := md5.Sum(data)
	return base64.StdEncoding.EncodeToString(sum[:])
}

// Put writes an object in one request.
func (b *Bucket) Put(ctx context.Context, name string, data []byte) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	_, err := b.client.PutObject(ctx, b.name, b.key(name), bytes.NewReader(data), int64(len(data)), digest(data), "",
		minio.PutObjectOptions{DisableContentSha256: true})
	return b.explain(name, err)
}

// ErrTooLarge is Get's refusal.
var ErrTooLarge = errors.New("it is too large")

// Get returns an object, and refuses one of more than limit bytes.
func (b *Bucket) Get(ctx context.Context, name string, limit int64) ([]byte, error) {
	download, err := b.Download(ctx, name)
	if err != nil {
		return nil, err
	}
	defer download.Close()
	if download.Size < 0 {
		return nil, b.explain(name, errors.New("the storage does not give its size"))
	} else if download.Size > limit {
		return nil, b.explain(name, fmt.Errorf("%w: it has %d bytes, and may have %d", ErrTooLarge, download.Size, limit))
	}
	data := make([]byte, download.Size)
	_, err = io.ReadFull(download, data)
	return data, err
}

// Size returns an object's size.
func (b *Bucket) Size(ctx context.Context, name string) (int64, error) {
	info, err := b.stat(ctx, name)
	return info.Size, err
}

// Entry is an object or a directory in a directory.
type Entry struct {
	Name     string
	Dir      bool
	Modified time.Time
}

// List returns what lies directly in a directory.
func (b *Bucket) List(ctx context.Context, dir string) (entries []Entry, err error) {
	prefix := b.key(dir) + "/"
	for object := range b.client.ListObjectsIter(ctx, b.name, minio.ListObjectsOptions{Prefix: prefix}) {
		if object.Err != nil {
			return nil, b.explain(dir, object.Err)
		}
		if name, isDir := strings.CutSuffix(strings.TrimPrefix(object.Key, prefix), "/"); name != "" {
			entries = append(entries, Entry{name, isDir, object.LastModified})
		}
	}
	return entries, ctx.Err()
}

// Remove deletes objects in a directory, whether or not they exist.
func (b *Bucket) Remove(ctx context.Context, dir string, names ...string) error {
	if len(names) == 0 {
		return nil
	}
	objects := func(yield func(minio.ObjectInfo) bool) {
		for _, name := range names {
			if !yield(minio.ObjectInfo{Key: b.key(path.Join(dir, name))}) {
				return
			}
		}
	}
	results, err := b.client.RemoveObjectsWithIter(ctx, b.name, objects, minio.RemoveObjectsOptions{})
	if err != nil {
		return b.explain(dir, err)
	}
	for result := range results {
		if result.Err != nil {
			return b.explain(dir, result.Err)
		}
	}
	return ctx.Err()
}
