package shell

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"redkite.dev/redkite/client"
)

const overview = `Type a command and its arguments. "Quotes" keep blanks and know \n and \xNN.
  help COMMAND   a command's syntax
  help @GROUP    all commands of a group: %s
  5 COMMAND      run it five times
  clear, quit
Tab completes a command, Ctrl-R searches the history, Ctrl-C ends a command that waits.
`

// commandDoc is the server's description of a command or subcommand.
type commandDoc struct{ name, syntax, summary, since, group string }

// docs asks the server, so that help fits the version that is running.
func (s *Session) docs() ([]commandDoc, error) {
	// A connection of its own keeps the question out of an open transaction.
	conn, err := s.Options.Dial()
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	reply, err := conn.Call("COMMAND", "DOCS")
	docs := readDocs(reply)
	slices.SortFunc(docs, func(a, b commandDoc) int { return strings.Compare(a.name, b.name) })
	return docs, err
}

func readDocs(table client.Reply) []commandDoc {
	var docs []commandDoc
	for i := 0; i+1 < len(table.Elems); i += 2 {
		entry := table.Elems[i+1]
		docs = append(docs, commandDoc{
			name:    strings.ToUpper(strings.ReplaceAll(table.Elems[i].Text, "|", " ")),
			syntax:  syntax(entry.Field("arguments"), " "),
			summary: entry.Field("summary").Text, since: entry.Field("since").Text, group: entry.Field("group").Text,
		})
		docs = append(docs, readDocs(entry.Field("subcommands"))...)
	}
	return docs
}

func syntax(arguments client.Reply, separator string) string {
	var parts []string
	for _, argument := range arguments.Elems {
		flags, token := argument.Field("flags").Strings(), argument.Field("token").Text
		var part string
		switch argument.Field("type").Text {
		case "pure-token":
		case "oneof":
			part = syntax(argument.Field("arguments"), "|")
		case "block":
			part = syntax(argument.Field("arguments"), " ")
		default:
			part = cmp.Or(argument.Field("display_text").Text, argument.Field("name").Text)
		}
		again := part
		if part = strings.TrimSpace(token + " " + part); slices.Contains(flags, "multiple_token") {
			again = part
		}
		if slices.Contains(flags, "multiple") {
			part += " [" + again + " ...]"
		}
		if slices.Contains(flags, "optional") {
			part = "[" + part + "]"
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, separator)
}

func (s *Session) help(topic []string) error {
	docs, err := s.docs()
	if err != nil {
		return fmt.Errorf("help comes from the server: %w", err)
	}
	var text strings.Builder
	var groups []string
	for _, doc := range docs {
		groups = append(groups, doc.group)
		if len(topic) > 0 && (startsWith(topic, "@"+doc.group) || startsWith(strings.Fields(doc.name), strings.Join(topic, " "))) {
			fmt.Fprintf(&text, "\n  %s\n  summary: %s\n", strings.TrimSpace(doc.name+" "+doc.syntax), doc.summary)
			if doc.since != "" {
				fmt.Fprintf(&text, "  since: %s\n", doc.since)
			}
			fmt.Fprintf(&text, "  group: %s\n", doc.group)
		}
	}
	if len(topic) == 0 {
		slices.Sort(groups)
		fmt.Fprintf(&text, overview, strings.Join(slices.Compact(groups), " "))
	} else if text.Len() == 0 {
		return fmt.Errorf("no command or group is named %q", strings.Join(topic, " "))
	}
	_, err = fmt.Fprintln(s.Console.Out, text.String())
	return err
}

// complete returns the lines that a typed line can become, in the case that it was typed in.
func complete(docs []commandDoc, line string) []string {
	var before string
	if first, rest, ok := strings.Cut(line, " "); ok && strings.EqualFold(first, "help") {
		before, line = first+" ", rest
	}
	var lines []string
	for _, doc := range docs {
		if !strings.HasPrefix(doc.name, strings.ToUpper(line)) {
			continue
		}
		if line == strings.ToLower(line) {
			doc.name = strings.ToLower(doc.name)
		}
		lines = append(lines, before+doc.name)
	}
	return lines
}
