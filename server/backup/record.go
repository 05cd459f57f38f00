package backup

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"path"
	"regexp"

	"golang.org/x/sync/errgroup"

	"redkite.dev/redkite/server/bucket"
)

// A record is a manifest or a leg.json: a JSON object whose last member is the checksum of the others, without
// white space. Those of the first releases have none.
type record interface {
	// check returns why a record that parses is not one that was written.
	check() error
}

var (
	errDamaged   = errors.New("is damaged")
	errChecksum  = errors.New("it does not match its checksum")
	checksumTail = regexp.MustCompile(`,"crc32c":"([^"]*)"}$`)
)

func damaged(b *bucket.Bucket, name string, cause error) error {
	return fmt.Errorf("%s %w: %w", b.URL(name), errDamaged, cause)
}

func checksumOf(members []byte) string {
	return fmt.Sprintf("%08x", crc32.Checksum(members, castagnoli))
}

func encodeRecord(r record) ([]byte, error) {
	data, err := json.Marshal(r)
	if err != nil {
		return nil, err
	}
	members := data[:len(data)-1]
	var text bytes.Buffer
	err = json.Indent(&text, fmt.Appendf(members, `,"crc32c":%q}`+"\n", checksumOf(members)), "", "  ")
	return text.Bytes(), err
}

func decodeRecord[T record](data []byte) (r T, err error) {
	var compact bytes.Buffer
	if err := json.Compact(&compact, data); err != nil {
		return r, err
	}
	data = compact.Bytes()
	if tail := checksumTail.FindSubmatch(data); tail != nil && string(tail[1]) != checksumOf(data[:len(data)-len(tail[0])]) {
		return r, errChecksum
	}
	if err := json.Unmarshal(data, &r); err != nil {
		return r, err
	}
	return r, r.check()
}

func putRecord(ctx context.Context, b *bucket.Bucket, name string, r record) error {
	data, err := encodeRecord(r)
	if err != nil {
		return err
	}
	return b.Put(ctx, name, data)
}

// getRecord fails with errDamaged only for what the object holds, and not if it cannot be fetched.
func getRecord[T record](ctx context.Context, b *bucket.Bucket, name string) (r T, err error) {
	const largest = 16 << 20
	data, err := b.Get(ctx, name, largest)
	if errors.Is(err, bucket.ErrTooLarge) {
		return r, damaged(b, name, bucket.ErrTooLarge)
	} else if err != nil {
		return r, err
	}
	if r, err = decodeRecord[T](data); err != nil {
		err = damaged(b, name, err)
	}
	return r, err
}

// A shelf is what the directories in one directory hold, by their names.
type shelf[T record] struct {
	records map[string]T
	damage  map[string]error
	lacking []string
}

// readAll reads one record from each directory in dir.
func readAll[T record](ctx context.Context, b *bucket.Bucket, dir, name string) (shelf[T], error) {
	s := shelf[T]{records: map[string]T{}, damage: map[string]error{}}
	dirs, err := directories(ctx, b, dir)
	if err != nil {
		return s, err
	}
	found, faults := make([]T, len(dirs)), make([]error, len(dirs))
	readers, ctx := errgroup.WithContext(ctx)
	readers.SetLimit(8)
	for i, sub := range dirs {
		readers.Go(func() error {
			if found[i], faults[i] = getRecord[T](ctx, b, path.Join(dir, sub, name)); isLost(faults[i]) {
				return nil
			}
			return faults[i]
		})
	}
	if err := readers.Wait(); err != nil {
		return s, err
	}
	for i, sub := range dirs {
		switch {
		case faults[i] == nil:
			s.records[sub] = found[i]
		case errors.Is(faults[i], errDamaged):
			s.damage[sub] = faults[i]
		default:
			s.lacking = append(s.lacking, sub)
		}
	}
	return s, nil
}

// isLost tells an object that is missing or damaged from a bucket that cannot be reached.
func isLost(err error) bool { return errors.Is(err, fs.ErrNotExist) || errors.Is(err, errDamaged) }
