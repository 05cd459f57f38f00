package backup

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"redkite.dev/redkite/server/admin"
	"redkite.dev/redkite/server/bucket"
)

const (
	backupsDir   = "backups"
	manifestName = "manifest.json"
)

var validName = regexp.MustCompile(`^[0-9A-Za-z][-._0-9A-Za-z]*$`)

// CheckName keeps a name from leading out of its directory.
func CheckName(what, name string) error {
	if !validName.MatchString(name) {
		return fmt.Errorf("%.100q cannot be the name of a %s", name, what)
	}
	return nil
}

func backupDir(name string) string    { return path.Join(backupsDir, name) }
func manifestPath(name string) string { return path.Join(backupsDir, name, manifestName) }

// checkUnsealed also finds out that the bucket cannot be reached, before a snapshot is begun.
func checkUnsealed(ctx context.Context, b *bucket.Bucket, name string) error {
	entries, err := b.List(ctx, backupDir(name))
	if slices.ContainsFunc(entries, func(e bucket.Entry) bool { return e.Name == manifestName }) {
		return fmt.Errorf("%s is a finished backup, and is not overwritten", b.URL(backupDir(name)))
	}
	return err
}

// checkFiles returns why a manifest's files are not a whole backup.
func checkFiles(ctx context.Context, b *bucket.Bucket, m admin.Manifest) error {
	var covered coverage
	for _, f := range m.Files {
		slots, err := ParseSlots(f.Slots)
		if err == nil {
			err = checkFile(ctx, b, backupDir(m.Name), f)
		}
		if err != nil {
			return err
		}
		covered.add(slots)
	}
	return covered.check()
}

func checkFile(ctx context.Context, b *bucket.Bucket, dir string, f admin.File) error {
	if err := CheckName("file", f.Name); err != nil {
		return err
	}
	size, err := b.Size(ctx, path.Join(dir, f.Name))
	if err == nil && size != f.Size {
		return fmt.Errorf("%s has %d bytes, and should have %d", b.URL(path.Join(dir, f.Name)), size, f.Size)
	}
	return err
}

func seal(ctx context.Context, b *bucket.Bucket, m admin.Manifest) error {
	if err := CheckName("backup", m.Name); err != nil {
		return err
	}
	if err := checkFiles(ctx, b, m); err != nil {
		return err
	}
	return bucket.PutJSON(ctx, b, manifestPath(m.Name), m)
}

// finished returns the time of a backup's last snapshot.
func finished(m admin.Manifest) (last time.Time) {
	for _, f := range m.Files {
		if f.Time.After(last) {
			last = f.Time
		}
	}
	return last
}

// readAll reads one record from each directory in dir, and returns the directories that lack it too.
func readAll[T any](ctx context.Context, b *bucket.Bucket, dir, name string) (records map[string]T, lacking []string, err error) {
	dirs, err := directories(ctx, b, dir)
	if err != nil {
		return nil, nil, err
	}
	found := make([]*T, len(dirs))
	readers, ctx := errgroup.WithContext(ctx)
	readers.SetLimit(8)
	for i, sub := range dirs {
		readers.Go(func() error {
			record, err := bucket.GetJSON[T](ctx, b, path.Join(dir, sub, name))
			if errors.Is(err, fs.ErrNotExist) {
				return nil
			}
			found[i] = &record
			return err
		})
	}
	if err := readers.Wait(); err != nil {
		return nil, nil, err
	}
	records = map[string]T{}
	for i, record := range found {
		if record == nil {
			lacking = append(lacking, dirs[i])
		} else {
			records[dirs[i]] = *record
		}
	}
	return records, lacking, nil
}

// directories returns the names of those in dir, in order.
func directories(ctx context.Context, b *bucket.Bucket, dir string) (names []string, err error) {
	entries, err := b.List(ctx, dir)
	for _, e := range entries {
		if e.Dir {
			names = append(names, e.Name)
		}
	}
	slices.Sort(names)
	return names, err
}

// listBackups returns the whole ones, newest first, and the names of the others.
func listBackups(ctx context.Context, b *bucket.Bucket) (whole []admin.Manifest, unsealed []string, err error) {
	manifests, unsealed, err := readAll[admin.Manifest](ctx, b, backupsDir, manifestName)
	for name, m := range manifests {
		m.Name = name // the directory may be a copy
		whole = append(whole, m)
	}
	slices.SortFunc(whole, func(a, b admin.Manifest) int { return finished(b).Compare(finished(a)) })
	return whole, unsealed, err
}
