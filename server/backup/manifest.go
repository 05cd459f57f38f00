package backup

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"time"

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

type manifest admin.Manifest

func (m manifest) check() error {
	var covered coverage
	for _, f := range m.Files {
		slots, err := ParseSlots(f.Slots)
		if err != nil {
			return err
		} else if f.Time.Unix() <= 0 {
			return fmt.Errorf("the file %.100q has no time", f.Name)
		}
		covered.add(slots)
	}
	return covered.check()
}

// checkFiles returns why a manifest's files are not a whole backup.
func checkFiles(ctx context.Context, b *bucket.Bucket, m admin.Manifest) error {
	for _, f := range m.Files {
		if err := checkFile(ctx, b, backupDir(m.Name), f); err != nil {
			return err
		}
	}
	return manifest(m).check()
}

func checkFile(ctx context.Context, b *bucket.Bucket, dir string, f admin.File) error {
	if err := CheckName("file", f.Name); err != nil {
		return damaged(b, dir, err)
	}
	size, err := b.Size(ctx, path.Join(dir, f.Name))
	if err == nil && size != f.Size {
		return damaged(b, path.Join(dir, f.Name), fmt.Errorf("it has %d bytes, and should have %d", size, f.Size))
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
	return putRecord(ctx, b, manifestPath(m.Name), manifest(m))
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

// A catalogue is a bucket's backups.
type catalogue struct {
	whole    []admin.Manifest // newest first
	unsealed []string
	damage   error // of the manifests that cannot be read
}

func listBackups(ctx context.Context, b *bucket.Bucket) (catalogue, error) {
	found, err := readAll[manifest](ctx, b, backupsDir, manifestName)
	c := catalogue{unsealed: found.lacking}
	for name, m := range found.records {
		m.Name = name // the directory may be a copy
		c.whole = append(c.whole, admin.Manifest(m))
	}
	slices.SortFunc(c.whole, func(a, b admin.Manifest) int { return finished(b).Compare(finished(a)) })
	for _, name := range slices.Sorted(maps.Keys(found.damage)) {
		c.damage = errors.Join(c.damage, found.damage[name])
	}
	return c, err
}
