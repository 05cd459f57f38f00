package bucket

import (
	"bytes"
	"context"
	"io"

	"github.com/minio/minio-go/v7"
)

// Stream has consume read an object, which is fetched ahead over several connections, since one to S3 is slower
// than a load. Its buffers are as many as an Upload of that size has. All of it is of one version.
func (b *Bucket) Stream(ctx context.Context, name string, consume func(io.Reader) error) error {
	info, err := b.stat(ctx, name)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s := &stream{whole: Download{bucket: b, ctx: ctx, name: name, tag: info.ETag, Size: info.Size}}
	for range buffersFor(info.Size / 16) {
		s.fetch(nil)
	}
	return consume(s)
}

type stream struct {
	whole  Download // at is where the next range begins
	queue  []chan fetched
	latest fetched
	unread bytes.Reader
}

type fetched struct {
	data []byte
	err  error
}

// fetch starts on the next range, if there is one. buffer is nil, or that of an earlier range.
func (s *stream) fetch(buffer []byte) {
	part := s.whole
	if part.Size = min(part.Size, part.at+firstPartSize); part.at == part.Size {
		return
	}
	result := make(chan fetched, 1)
	s.whole.at, s.queue = part.Size, append(s.queue, result)
	go func() {
		if buffer == nil {
			buffer = make([]byte, part.Size-part.at)
		}
		buffer = buffer[:part.Size-part.at]
		err := part.bucket.explain(part.name, part.connectAt())
		if err == nil {
			_, err = io.ReadFull(&part, buffer)
			part.Close()
		}
		result <- fetched{buffer, err}
	}()
}

func (s *stream) Read(p []byte) (int, error) {
	if s.unread.Len() == 0 && s.latest.err == nil {
		if s.latest.data != nil {
			s.fetch(s.latest.data)
		}
		if len(s.queue) == 0 {
			return 0, io.EOF
		}
		s.latest, s.queue = <-s.queue[0], s.queue[1:]
		s.unread.Reset(s.latest.data)
	}
	if s.latest.err != nil {
		return 0, s.latest.err
	}
	return s.unread.Read(p)
}

func (b *Bucket) stat(ctx context.Context, name string) (minio.ObjectInfo, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	info, err := b.client.StatObject(ctx, b.name, b.key(name), minio.StatObjectOptions{})
	return info, b.explain(name, err)
}
