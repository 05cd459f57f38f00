package bucket

import (
	"bytes"
	"context"
	"errors"
	"io"
	"time"

	"github.com/minio/minio-go/v7"
	"golang.org/x/sync/errgroup"
)

const (
	// S3 takes 10,000 parts of 5 MB or more. Parts double in size every partsPerSize, so an upload of
	// unknown length has small buffers unless it is large: 5 MB up to 5 GB, and 5 TB in all.
	firstPartSize = 5 << 20
	partsPerSize  = 1000

	// One connection to S3 is slower than a save, so several parts are sent at once.
	leastBuffers, mostBuffers = 3, 12
)

func buffersFor(memory int64) int64 { return min(max(memory/firstPartSize, leastBuffers), mostBuffers) }

// Upload stores what produce writes, with buffers of about so much memory. The object appears only if both succeed.
func (b *Bucket) Upload(ctx context.Context, name string, memory int64, produce func(io.Writer) error) error {
	buffers := buffersFor(memory)
	sending, partsCtx := errgroup.WithContext(ctx)
	u := &upload{Bucket: b, ctx: partsCtx, object: b.key(name), sending: sending, spare: make(chan []byte, buffers)}
	for range buffers - 1 {
		u.spare <- nil
	}
	err := produce(u)
	if u.id == "" && err == nil {
		return b.Put(ctx, name, u.buffer)
	}
	if err == nil && len(u.buffer) > 0 {
		err = u.send()
	}
	if failure := sending.Wait(); failure != nil {
		err = failure
	}
	if err == nil {
		err = u.complete(ctx)
	}
	if err != nil && u.id != "" {
		briefly, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
		defer cancel()
		err = errors.Join(err, b.client.AbortMultipartUpload(briefly, b.name, u.object, u.id))
	}
	return b.explain(name, err)
}

type upload struct {
	*Bucket
	ctx        context.Context
	object, id string
	sending    *errgroup.Group
	spare      chan []byte
	buffer     []byte
	parts      []*minio.CompletePart
}

func (u *upload) partSize() int { return firstPartSize << (len(u.parts) / partsPerSize) }

func (u *upload) Write(data []byte) (written int, err error) {
	for written < len(data) && err == nil {
		if cap(u.buffer) < u.partSize() {
			u.buffer = make([]byte, 0, u.partSize())
		}
		n := min(len(data)-written, u.partSize()-len(u.buffer))
		u.buffer, written = append(u.buffer, data[written:written+n]...), written+n
		if len(u.buffer) == u.partSize() {
			err = u.send()
		}
	}
	return written, err
}

// send starts the buffer on its way, and waits for an empty one.
func (u *upload) send() (err error) {
	if u.id == "" {
		if u.id, err = u.client.NewMultipartUpload(u.ctx, u.name, u.object, minio.PutObjectOptions{}); err != nil {
			return err
		}
	}
	data, part := u.buffer, &minio.CompletePart{PartNumber: len(u.parts) + 1}
	u.parts, u.buffer = append(u.parts, part), nil
	u.sending.Go(func() error {
		ctx, cancel := context.WithTimeout(u.ctx, patience*time.Duration(1+len(data)/(8*firstPartSize)))
		defer cancel()
		stored, err := u.client.PutObjectPart(ctx, u.name, u.object, u.id, part.PartNumber, bytes.NewReader(data), int64(len(data)),
			minio.PutObjectPartOptions{Md5Base64: digest(data), DisableContentSha256: true})
		if err == nil {
			part.ETag = stored.ETag
			u.spare <- data[:0]
		}
		return err
	})
	select {
	case u.buffer = <-u.spare:
		return nil
	case <-u.ctx.Done():
		return context.Cause(u.ctx)
	}
}

func (u *upload) complete(ctx context.Context) error {
	parts := make([]minio.CompletePart, len(u.parts))
	for i, part := range u.parts {
		parts[i] = *part
	}
	_, err := u.client.CompleteMultipartUpload(ctx, u.name, u.object, u.id, parts, minio.PutObjectOptions{})
	return err
}
