// Command image packs static programs into a container image, with no container engine.
//
// The image has no base and no shell, runs as a numeric user that is not root, and depends only
// on the programs' names and bytes: the same inputs give the same digest.
//
//	image [-archive FILE] [-push] NAME:TAG ARCH=PROGRAM[,PROGRAM]...
//
// Each program lands in the root directory, and the first is the entrypoint.
// PROGRAM:ALIAS:ALIAS also links other names to it.
package main

import (
	"archive/tar"
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

func main() {
	archive := flag.String("archive", "", "write an archive for `docker load` or `ctr images import`; takes one architecture")
	push := flag.Bool("push", false, "push all architectures under the one tag, with the logins of `docker login`")
	flag.Parse()
	if flag.NArg() < 2 || (*archive != "") == *push {
		fmt.Fprintln(os.Stderr, "usage: image -archive FILE|-push NAME:TAG ARCH=PROGRAM[,PROGRAM]...")
		os.Exit(2)
	}
	var err error
	if *push {
		err = pushIndex(flag.Arg(0), flag.Args()[1:], authn.DefaultKeychain)
	} else {
		err = writeArchive(*archive, flag.Arg(0), flag.Args()[1:])
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "image:", err)
		os.Exit(1)
	}
}

func writeArchive(path, reference string, contents []string) error {
	if len(contents) != 1 {
		return errors.New("an archive holds one architecture")
	}
	tag, err := name.NewTag(reference)
	if err != nil {
		return err
	}
	image, _, err := build(contents[0])
	if err != nil {
		return err
	}
	return tarball.WriteToFile(path, tag, image)
}

func pushIndex(reference string, contents []string, logins authn.Keychain) error {
	// Strict, so that a name without a registry is not sent to Docker Hub.
	tag, err := name.NewTag(reference, name.StrictValidation)
	if err != nil {
		return err
	}
	var index v1.ImageIndex = empty.Index
	for _, content := range contents {
		image, platform, err := build(content)
		if err != nil {
			return err
		}
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: platform}})
	}
	return remote.WriteIndex(tag, index, remote.WithAuthFromKeychain(logins))
}

// build makes the image that one ARCH=PROGRAM[,PROGRAM] argument describes.
func build(content string) (v1.Image, *v1.Platform, error) {
	arch, list, ok := strings.Cut(content, "=")
	if !ok {
		return nil, nil, fmt.Errorf("%q is not ARCH=PROGRAM", content)
	}
	programs := strings.Split(list, ",")
	layer, err := layerOf(programs)
	if err != nil {
		return nil, nil, err
	}
	config := &v1.ConfigFile{
		OS:           "linux",
		Architecture: arch,
		RootFS:       v1.RootFS{Type: "layers"},
		Config: v1.Config{
			User:       "65532:65532",
			Entrypoint: []string{"/" + filepath.Base(strings.Split(programs[0], ":")[0])},
			Env:        []string{"PATH=/"},
		},
	}
	base := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON)
	image, err := mutate.ConfigFile(base, config)
	if err != nil {
		return nil, nil, err
	}
	image, err = mutate.AppendLayers(image, layer)
	return image, config.Platform(), err
}

func layerOf(programs []string) (v1.Layer, error) {
	var packed bytes.Buffer
	files := tar.NewWriter(&packed)
	for _, entry := range programs {
		names := strings.Split(entry, ":")
		path, aliases := names[0], names[1:]
		program, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		if err := files.WriteHeader(&tar.Header{Name: filepath.Base(path), Mode: 0o555, Size: int64(len(program))}); err != nil {
			return nil, err
		}
		if _, err := files.Write(program); err != nil {
			return nil, err
		}
		for _, alias := range aliases {
			if err := files.WriteHeader(&tar.Header{Typeflag: tar.TypeSymlink, Name: alias, Linkname: filepath.Base(path), Mode: 0o777}); err != nil {
				return nil, err
			}
		}
	}
	if err := files.Close(); err != nil {
		return nil, err
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(packed.Bytes())), nil }
	return tarball.LayerFromOpener(open, tarball.WithMediaType(types.OCILayer), tarball.WithCompressedCaching)
}
