package manual

import (
	"io/fs"
	"net/url"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestEveryRelativeLinkResolves(t *testing.T) {
	pages := map[string]Page{}
	for _, page := range Pages(t) {
		pages[page.Path] = page
	}
	for _, page := range pages {
		for _, link := range page.Links {
			to, err := url.Parse(link)
			if err != nil {
				t.Fatal(page.Path, err)
			}
			if to.IsAbs() {
				continue
			}
			target := page.Path
			if to.Path != "" {
				target = path.Join(path.Dir(page.Path), to.Path)
			}
			if _, err := fs.Stat(os.DirFS(Root(t)), target); err != nil {
				t.Errorf("%s links to %s: %v", page.Path, link, err)
			} else if to.Fragment != "" && !pages[target].Anchors[to.Fragment] {
				t.Errorf("%s links to %s, which is no heading", page.Path, link)
			}
		}
	}
}

func TestTheReadmeLinksToEveryPage(t *testing.T) {
	links := Read(t, "README.md").Links
	for _, page := range Pages(t) {
		if page.Path != "README.md" && !slices.Contains(links, page.Path) {
			t.Errorf("README.md has no link to %s", page.Path)
		}
	}
}

// A row's first cell names directories. One that ends in /… stands for all the packages below it too.
func TestTheArchitectureNamesEveryPackage(t *testing.T) {
	_, section, _ := strings.Cut(Read(t, "docs/architecture.md").Text, "\n## Packages\n")
	section, _, _ = strings.Cut(section, "\n## ")
	tree := os.DirFS(Root(t))
	var names []string
	for _, cell := range regexp.MustCompile("(?m)^\\| `[^|]+").FindAllString(section, -1) {
		for _, quoted := range regexp.MustCompile("`([^`]+)`").FindAllStringSubmatch(cell, -1) {
			names = append(names, quoted[1])
			if _, err := fs.Stat(tree, strings.TrimSuffix(quoted[1], "/…")); err != nil {
				t.Errorf("docs/architecture.md names a package that is gone: %v", err)
			}
		}
	}
	missing := map[string]bool{}
	if err := fs.WalkDir(tree, ".", func(file string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && file != "." && entry.Name()[0] == '.' {
			return fs.SkipDir
		}
		if dir := path.Dir(file); path.Ext(file) == ".go" && !slices.ContainsFunc(names, func(name string) bool {
			parent, all := strings.CutSuffix(name, "…")
			return name == dir || all && strings.HasPrefix(dir+"/", parent)
		}) {
			missing[dir] = true
		}
		return err
	}); err != nil {
		t.Fatal(err)
	}
	for dir := range missing {
		t.Errorf("docs/architecture.md has no row for package %s", dir)
	}
}

func TestEveryReasonOfAConditionIsExplained(t *testing.T) {
	var manual strings.Builder
	for _, page := range Pages(t) {
		manual.WriteString(page.Text)
	}
	tree := os.DirFS(Root(t))
	files, err := fs.Glob(tree, "api/v1/*.go")
	if err != nil {
		t.Fatal(err)
	}
	reasons := 0
	for _, file := range files {
		source, err := fs.ReadFile(tree, file)
		if err != nil {
			t.Fatal(err)
		}
		for _, declared := range regexp.MustCompile(` Reason = "(\w+)"`).FindAllSubmatch(source, -1) {
			if reasons++; !strings.Contains(manual.String(), "`"+string(declared[1])+"`") {
				t.Errorf("no page names the reason %s", declared[1])
			}
		}
	}
	if reasons == 0 {
		t.Error("api/v1 declares its reasons in another way")
	}
}
