package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"redkite.dev/redkite/client/shell"
	"redkite.dev/redkite/server/aof"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/rdb"
	"redkite.dev/redkite/server/vfs"
)

// checker reads files as the server does, and keeps nothing.
type checker struct {
	con         shell.Console
	total, read int64
}

func (c *checker) Begin(size int64) io.Writer {
	c.total = size
	return c
}

func (c *checker) Write(read []byte) (int, error) {
	before := c.percent()
	if c.read += int64(len(read)); c.percent() != before {
		c.con.Progress(fmt.Sprintf("%d%% read", c.percent()))
	}
	return len(read), nil
}

func (c *checker) percent() int64 { return 100 * c.read / max(c.total, 1) }

func (c *checker) Snapshot(r io.Reader, _ int64) (*rdb.Loaded, error) {
	loaded, err := rdb.Loader{Settings: config.Default(), KeepExpired: true}.Load(context.Background(), r)
	if c.con.Progress(""); err != nil {
		return nil, err
	}
	fmt.Fprintf(c.con.Out, "RDB version %d: %d keys, %d function libraries\n", loaded.Version, loaded.Keys, len(loaded.Functions))
	for _, name := range slices.Sorted(maps.Keys(loaded.Aux)) {
		fmt.Fprintf(c.con.Out, "  %.100q = %.100q\n", name, loaded.Aux[name])
	}
	for _, module := range loaded.SkippedModules {
		fmt.Fprintf(c.con.Out, "  a record of the module %s, which Redkite skips\n", module)
	}
	return loaded, nil
}

func (c *checker) Commands() func([]byte) error { return func([]byte) error { return nil } }

func parsePath(con shell.Console, flags *flag.FlagSet, usage string, args []string) (string, error) {
	if err := parse(con, flags, usage, args); err != nil {
		return "", err
	}
	if flags.NArg() != 1 {
		return "", errors.New("usage: " + usage)
	}
	return flags.Arg(0), nil
}

func runCheckRDB(con shell.Console, args []string) error {
	path, err := parsePath(con, flag.NewFlagSet("check-rdb", flag.ContinueOnError), "redkite-cli check-rdb FILE", args)
	if err != nil {
		return err
	}
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	stat, err := f.Stat()
	if err != nil {
		return err
	}
	c := &checker{con: con}
	if _, err := c.Snapshot(io.TeeReader(f, c.Begin(stat.Size())), stat.Size()); err != nil {
		return aof.SnapshotError(path, err)
	}
	fmt.Fprintln(con.Out, path, "is sound")
	return nil
}

func runCheckAOF(con shell.Console, args []string) error {
	flags := flag.NewFlagSet("check-aof", flag.ContinueOnError)
	fix := flags.Bool("fix", false, "cut the log where it is damaged, and keep what is cut off in files named *.cut")
	path, err := parsePath(con, flags, "redkite-cli check-aof [--fix] DIRECTORY|MANIFEST|FILE", args)
	if err != nil {
		return err
	}
	dir, single, err := findLog(path)
	if err != nil {
		return err
	}
	read, serverDir := dir.Read, filepath.Dir(dir.Path)
	if single {
		read = dir.ReadSingle
	}
	if *fix {
		// A lone file may be in a server's directory, or one part of the log inside it.
		for _, shared := range []string{dir.Path, serverDir} {
			if lock, err := dir.Files.Lock(shared); err == nil {
				defer lock.Close()
			} else if errors.Is(err, vfs.ErrLocked) {
				return fmt.Errorf("a server is using %s: stop it first", shared)
			}
		}
	}
	contents, err := read(&checker{con: con})
	if con.Progress(""); err == nil && contents.Torn() != nil {
		err = contents.Torn()
	}
	if err == nil {
		fmt.Fprintln(con.Out, path, "is sound")
		return nil
	}
	damage, found := errors.AsType[*aof.DamageError](err)
	if !*fix || !found {
		return err
	}
	kept, err := dir.Cut(damage, single)
	if err == nil {
		fmt.Fprintf(con.Out, "Cut %s at offset %d, since %v.\nWhat followed is in %s\n", damage.Path, damage.Offset, damage.Cause, strings.Join(kept, ", "))
	}
	return err
}

// findLog takes a manifest, the directory that holds one, or a log in a single file.
func findLog(path string) (dir aof.Directory, single bool, err error) {
	if path, err = filepath.Abs(path); err != nil {
		return dir, false, err
	}
	stat, err := os.Stat(path)
	if err != nil {
		return dir, false, err
	}
	if stat.IsDir() {
		names, err := vfs.OS{}.List(path)
		names = slices.DeleteFunc(names, func(name string) bool {
			return !strings.HasSuffix(name, aof.ManifestSuffix) || strings.HasPrefix(name, "temp-")
		})
		if len(names) != 1 {
			return dir, false, errors.Join(err, fmt.Errorf("%s holds %d manifests: name a manifest or a file", path, len(names)))
		}
		path = filepath.Join(path, names[0])
	}
	name, isManifest := strings.CutSuffix(filepath.Base(path), aof.ManifestSuffix)
	return aof.Directory{Files: vfs.OS{}, Path: filepath.Dir(path), Name: name}, !isManifest, nil
}
