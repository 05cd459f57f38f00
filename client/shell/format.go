package shell

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"redkite.dev/redkite/client"
)

// A Format turns a reply into whole lines.
type Format func(client.Reply) string

// text is a scalar's value without what only the wire needs.
func text(r client.Reply) string {
	switch r.Kind {
	case client.Verbatim:
		return r.Text[min(len("txt:"), len(r.Text)):]
	case client.Boolean:
		return strconv.FormatBool(r.Text == "t")
	}
	return r.Text
}

// entries formats an aggregate's elements, a map's as pairs around a separator.
func entries(r client.Reply, each func(client.Reply) string, between string) []string {
	var parts []string
	for i, elem := range r.Elems {
		if r.Kind == client.Map && i%2 == 1 {
			parts[len(parts)-1] += between + each(elem)
		} else {
			parts = append(parts, each(elem))
		}
	}
	return parts
}

func formatReport(r client.Reply) string { return strings.TrimSuffix(text(r), "\n") + "\n" }

// FormatRaw prints values bare, for other programs.
func FormatRaw(r client.Reply) string { return raw(r) + "\n" }

func raw(r client.Reply) string {
	switch {
	case r.Err() != nil:
		return r.Text + "\n"
	case r.Kind == client.Boolean:
		return "(" + text(r) + ")"
	case r.Kind.IsAggregate():
		return strings.Join(entries(r, raw, " "), "\n")
	}
	return text(r)
}

// FormatCSV prints a reply as one record.
func FormatCSV(r client.Reply) string { return csv(r) + "\n" }

func csv(r client.Reply) string {
	switch {
	case r.Nil:
		return "NULL"
	case r.Err() != nil:
		return "ERROR," + client.Quote(r.Text)
	case r.Kind.IsAggregate():
		return strings.Join(entries(r, csv, ","), ",")
	case isNumberOrBoolean(r):
		return text(r)
	}
	return client.Quote(text(r))
}

func isNumberOrBoolean(r client.Reply) bool {
	return slices.Contains([]client.Kind{client.Integer, client.Double, client.BigNumber, client.Boolean}, r.Kind)
}

// FormatJSON prints a reply as one value.
func FormatJSON(r client.Reply) string { return jsonValue(r) + "\n" }

func jsonValue(r client.Reply) string {
	switch {
	case r.Nil:
		return "null"
	case r.Err() != nil:
		return "error:" + jsonString(r.Text)
	case r.Kind == client.Map:
		r.Elems = slices.Clone(r.Elems)
		for i := 0; i < len(r.Elems); i += 2 {
			r.Elems[i] = client.Reply{Kind: client.Bulk, Text: raw(r.Elems[i])}
		}
		return "{" + strings.Join(entries(r, jsonValue, ":"), ",") + "}"
	case r.Kind.IsAggregate():
		return "[" + strings.Join(entries(r, jsonValue, ""), ",") + "]"
	case isNumberOrBoolean(r) && json.Valid([]byte(text(r))):
		return text(r)
	}
	return jsonString(text(r))
}

func jsonString(s string) string {
	quoted, _ := json.Marshal(s) // A string always encodes.
	return string(quoted)
}

var (
	scalarLabels = map[client.Kind]string{
		client.Error: "(error) ", client.BulkError: "(error) ", client.Integer: "(integer) ", client.Double: "(double) ",
		client.BigNumber: "(big number) ",
	}
	aggregateLooks = map[client.Kind]struct{ mark, empty string }{
		client.Array: {")", "array"}, client.Map: {"#", "hash"}, client.Set: {"~", "set"}, client.Push: {")", "push"},
	}
)

// FormatTerminal quotes and numbers, for people.
func FormatTerminal(r client.Reply) string { return terminal(r) + "\n" }

func terminal(r client.Reply) string {
	switch {
	case r.Nil:
		return "(nil)"
	case r.Kind == client.Bulk:
		return client.Quote(r.Text)
	case r.Kind == client.Boolean:
		return raw(r)
	case !r.Kind.IsAggregate():
		return scalarLabels[r.Kind] + text(r)
	case len(r.Elems) == 0:
		return "(empty " + aggregateLooks[r.Kind].empty + ")"
	}
	lines := make([]string, len(r.Elems))
	for i, elem := range r.Elems {
		lines[i] = terminal(elem)
	}
	if r.Kind == client.Map {
		for i := range len(lines) / 2 {
			key, value := lines[2*i], lines[2*i+1]
			if strings.Contains(value, "\n") {
				value = "\n" + value
			}
			lines[i] = key + " => " + value
		}
		lines = lines[:len(lines)/2]
	}
	width := len(strconv.Itoa(len(lines)))
	for i, line := range lines {
		indented := strings.ReplaceAll(line, "\n", "\n"+strings.Repeat(" ", width+2))
		lines[i] = fmt.Sprintf("%*d%s %s", width, i+1, aggregateLooks[r.Kind].mark, indented)
	}
	return strings.Join(lines, "\n")
}
