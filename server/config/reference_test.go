package config

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "write docs/settings.md from the declarations")

const referenceHead = `# Settings

<!-- Generated from server/config by "go generate ./server/config". -->

~~~
redkite-server [FILE] [--NAME VALUE...]... [--sentinel] [-]
~~~

The server reads FILE, then standard input if the first or last argument is ~-~, then the options; the last value of a setting wins.
A file has a setting on each line, in redis.conf's syntax. An error names the file and the line.

- Names and keywords are in any letter case. A line that starts with ~#~ is a comment. CRLF and a byte order mark are fine.
- ~"double quotes"~ allow ~\n~, ~\t~, ~\xHH~ and the like; ~'single quotes'~ are literal.
- A size is in bytes, or has a unit: ~k~, ~m~ and ~g~ are powers of 1000, and ~kb~, ~mb~ and ~gb~ powers of 1024.
- ~CONFIG SET~ changes the settings marked live, all that it names or none. ~CONFIG REWRITE~ saves them to FILE and keeps its comments.

| Directive | Meaning |
|---|---|
| ~include PATH~ | Read another file here. PATH may be a pattern. A file holds at most 64 MiB, and at most 1,000 are read. |
| ~user NAME RULE...~ | Declare a user: see [security](security.md). |
| ~rename-command OLD NEW~ | Give a command another name, or remove it with ~""~. |
| ~sentinel ...~ | With ~--sentinel~, what to monitor and how: see [sentinel](sentinel.md). |
| ~loadmodule~ | An error: Redkite loads no modules. |

The ~cluster-*~ settings, ~tls-cluster~,
~sync-replication~ and ~machine-id~ are checked and shown, and have no effect on a standalone server.
`

func reference() string {
	var out strings.Builder
	out.WriteString(strings.ReplaceAll(referenceHead, "~", "`"))
	names := func(d *declaration) string {
		return "`" + strings.Join(append([]string{d.name}, d.oldNames...), "`, `") + "`"
	}
	var section string
	var reasons []string
	unusedFor := map[string][]string{}
	for _, d := range declare(Default()).all {
		if d.section == "" {
			if unusedFor[d.doc] == nil {
				reasons = append(reasons, d.doc)
			}
			unusedFor[d.doc] = append(unusedFor[d.doc], names(d))
			continue
		}
		if d.section != section {
			section = d.section
			fmt.Fprintf(&out, "\n## %s\n\n| Names | Default | Values | Live | Meaning |\n|---|---|---|---|---|\n", section)
		}
		initial, live := "", "yes"
		if d.initial != "" {
			initial = "`" + d.initial + "`"
		}
		if d.restartOnly {
			live = "no"
		} else if d.protected {
			live = "protected"
		}
		fmt.Fprintf(&out, "| %s | %s | %s | %s | %s |\n", names(d), initial, d.values, live, d.doc)
	}
	out.WriteString("\n## Accepted, with no meaning\n\nThese settings of Redis and Valkey are checked and shown by `CONFIG GET`, so that existing files and tools work. They change nothing.\n\n| Why | Names |\n|---|---|\n")
	for _, reason := range reasons {
		fmt.Fprintf(&out, "| %s | %s |\n", reason, strings.Join(unusedFor[reason], ", "))
	}
	return out.String()
}

func TestReferenceIsCurrent(t *testing.T) {
	const path = "../../docs/settings.md"
	if *update {
		if err := os.WriteFile(path, []byte(reference()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(path); err != nil || string(got) != reference() {
		t.Errorf("%s is out of date (%v): run go generate ./server/config", path, err)
	}
}
