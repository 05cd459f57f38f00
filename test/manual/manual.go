// Package manual reads the README and the pages under docs/, so that tests can run what they show.
//
// It returns what a reader sees: a link or a heading inside a block of code is neither.
package manual

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"unicode"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"

	"redkite.dev/redkite/test/servers"
)

// T is what Go's tests and Ginkgo's have in common.
type T interface{ Fatal(args ...any) }

// Page is one Markdown file.
type Page struct {
	// Path is from the top of the repository.
	Path string
	Text string
	// Code has the fenced blocks, by language.
	Code map[string][]string
	// Links include the sources of images.
	Links   []string
	Anchors map[string]bool
}

// Root returns the top directory of the repository.
func Root(t T) string {
	root, err := servers.Root()
	if err != nil {
		t.Fatal(err)
	}
	return root
}

// Pages returns the whole manual.
func Pages(t T) []Page {
	pages := []Page{Read(t, "README.md"), Read(t, "CHANGELOG.md")}
	files, err := filepath.Glob(filepath.Join(Root(t), "docs", "*.md"))
	if len(files) == 0 {
		t.Fatal("docs/ has no page: ", err)
	}
	for _, file := range files {
		pages = append(pages, Read(t, "docs/"+filepath.Base(file)))
	}
	return pages
}

// Read parses the page at a path from the top of the repository.
func Read(t T, path string) Page {
	source, err := os.ReadFile(filepath.Join(Root(t), path))
	if err != nil {
		t.Fatal(err)
	}
	page := Page{Path: path, Text: string(source), Code: map[string][]string{}, Anchors: map[string]bool{}}
	page.collect(goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source)), source)
	return page
}

func (p *Page) collect(node ast.Node, source []byte) {
	switch node := node.(type) {
	case *ast.FencedCodeBlock:
		language := string(node.Language(source))
		p.Code[language] = append(p.Code[language], string(node.Lines().Value(source)))
	case *ast.Link:
		p.Links = append(p.Links, string(node.Destination))
	case *ast.Image:
		p.Links = append(p.Links, string(node.Destination))
	case *ast.Heading:
		first := slug(string(node.Lines().Value(source)))
		anchor := first
		for n := 1; p.Anchors[anchor]; n++ {
			anchor = first + "-" + strconv.Itoa(n)
		}
		p.Anchors[anchor] = true
	}
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		p.collect(child, source)
	}
}

// slug is the anchor that GitHub gives a heading.
func slug(heading string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == ' ':
			return '-'
		case r == '-' || r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r):
			return unicode.ToLower(r)
		}
		return -1
	}, heading)
}
