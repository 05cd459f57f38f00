package words

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxFileSize is the most that ReadText reads.
const MaxFileSize = 64 << 20

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// ReadText returns a file that a person may have saved, without its byte order mark.
func ReadText(r io.Reader) (string, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), MaxFileSize+1))
	if len(text) > MaxFileSize {
		return "", fmt.Errorf("the file is larger than %d MiB", MaxFileSize>>20)
	}
	return string(text), err
}

// ReadFile is ReadText for the file at path.
func ReadFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return ReadText(file)
}

// Lines splits text at line ends of any style, and drops them.
func Lines(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(lineEnds.Replace(text), "\n"), "\n")
}

// IsComment reports whether line is blank or starts with #.
func IsComment(line string) bool {
	line = strings.TrimSpace(line)
	return line == "" || line[0] == '#'
}

// WriteFile replaces the file at path with lines, so that a crash leaves either
// the old file or the new. It keeps the file's permissions, and a symbolic link to it.
func WriteFile(path string, lines []string) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	var text []byte
	for _, line := range lines {
		text = append(append(text, line...), '\n')
	}
	return renameio.WriteFile(path, text, 0o600, renameio.WithTempDir(filepath.Dir(path)))
}
