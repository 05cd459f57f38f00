package main

import (
	"archive/tar"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func program(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "program")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func checkImage(t *testing.T, image v1.Image, arch, text string) {
	t.Helper()
	file := must(image.ConfigFile())
	if file.Architecture != arch || file.Config.User != "65532:65532" || !slices.Equal(file.Config.Entrypoint, []string{"/program"}) {
		t.Errorf("config is %+v", file)
	}
	files := tar.NewReader(mutate.Extract(image))
	header := must(files.Next())
	if got := string(must(io.ReadAll(files))); header.Name != "program" || header.Mode != 0o555 || got != text {
		t.Errorf("%s has mode %o and holds %q", header.Name, header.Mode, got)
	}
	if link := must(files.Next()); link.Name != "alias" || link.Linkname != "program" {
		t.Errorf("%s leads to %q", link.Name, link.Linkname)
	}
}

func TestArchiveIsLoadableAndReproducible(t *testing.T) {
	var archives [2][]byte
	for i := range archives {
		source, path := program(t, "code"), filepath.Join(t.TempDir(), "image.tar")
		if err := os.Chtimes(source, time.Time{}, time.Unix(int64(i), 0)); err != nil {
			t.Fatal(err)
		}
		if err := writeArchive(path, "localhost/test:1", []string{"arm64=" + source + ":alias"}); err != nil {
			t.Fatal(err)
		}
		checkImage(t, must(tarball.ImageFromPath(path, nil)), "arm64", "code")
		archives[i] = must(os.ReadFile(path))
	}
	if !slices.Equal(archives[0], archives[1]) {
		t.Error("the same program gave two different archives")
	}
}

func TestPushServesEachArchitectureUnderOneTag(t *testing.T) {
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer server.Close()
	reference := server.Listener.Addr().String() + "/team/test:1"
	contents := []string{"amd64=" + program(t, "for amd64") + ":alias", "arm64=" + program(t, "for arm64") + ":alias"}
	if err := pushIndex(reference, contents, authn.NewMultiKeychain()); err != nil {
		t.Fatal(err)
	}
	for _, arch := range []string{"amd64", "arm64"} {
		image := must(remote.Image(must(name.NewTag(reference)), remote.WithPlatform(v1.Platform{OS: "linux", Architecture: arch})))
		checkImage(t, image, arch, "for "+arch)
	}
}
