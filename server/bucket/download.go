package bucket

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/minio/minio-go/v7"
)

// A Download reads one object. When a connection breaks it goes on from where it was, in the same version.
type Download struct {
	Size int64

	bucket    *Bucket
	ctx       context.Context
	name, tag string
	body      io.ReadCloser
	hangUp    context.CancelFunc
	at, since int64 // since is where the connection began
}

// Download opens an object. The caller closes it.
func (b *Bucket) Download(ctx context.Context, name string) (*Download, error) {
	d := &Download{bucket: b, ctx: ctx, name: name}
	info, err := d.connect(minio.GetObjectOptions{})
	if err != nil {
		return nil, b.explain(name, err)
	}
	d.Size, d.tag = info.Size, info.ETag
	return d, nil
}

func (d *Download) connect(options minio.GetObjectOptions) (minio.ObjectInfo, error) {
	ctx, hangUp := context.WithCancel(d.ctx)
	body, info, _, err := d.bucket.client.GetObject(ctx, d.bucket.name, d.bucket.key(d.name), options)
	if err != nil {
		hangUp()
		return info, err
	}
	d.body, d.hangUp, d.since = body, hangUp, d.at
	return info, nil
}

func (d *Download) Read(p []byte) (int, error) {
	silence := time.AfterFunc(patience, d.hangUp)
	n, err := d.body.Read(p)
	silence.Stop()
	switch d.at += int64(n); {
	case err == nil:
		return n, nil
	case d.at == d.Size:
		return n, io.EOF
	case d.at > d.since && d.ctx.Err() == nil:
		d.Close()
		err = d.connectAt()
	}
	return n, d.bucket.explain(d.name, err)
}

// connectAt asks for what lies between at and Size.
func (d *Download) connectAt() error {
	var options minio.GetObjectOptions
	if err := options.SetRange(d.at, d.Size-1); err != nil {
		return err
	}
	if d.tag != "" {
		if err := options.SetMatchETag(d.tag); err != nil {
			return err
		}
	}
	info, err := d.connect(options)
	if err == nil && info.Size >= 0 && info.Size != d.Size-d.at {
		d.Close()
		return fmt.Errorf("the storage answers a request for a range of %d bytes with %d", d.Size-d.at, info.Size)
	}
	return err
}

// Close ends the download.
func (d *Download) Close() {
	d.body.Close()
	d.hangUp()
}
