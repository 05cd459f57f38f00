package tablecmd

import (
	"slices"

	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/resp"
)

func document(c *command.Call) error {
	writeDocs(c.Reply, slices.DeleteFunc(named(c), func(s *command.Spec) bool { return s == nil }))
	return nil
}

func writeDocs(w *resp.Writer, specs []*command.Spec) {
	w.Map(len(specs))
	for _, s := range specs {
		if w.Overflowed {
			return
		}
		w.Text(s.Name)
		fields, count := w.Defer(resp.Map), 2
		w.TextField("summary", s.Summary)
		w.TextField("group", s.Group)
		if s.Syntax != "" {
			count++
			writeArguments(w, parseSyntax(s.Syntax))
		}
		if len(s.Subcommands) > 0 {
			var subcommands []*command.Spec
			for i := range s.Subcommands {
				subcommands = append(subcommands, &s.Subcommands[i])
			}
			count++
			w.Text("subcommands")
			writeDocs(w, subcommands)
		}
		w.End(fields, count)
	}
}

func writeArguments(w *resp.Writer, arguments []argument) {
	w.Text("arguments")
	w.Array(len(arguments))
	for _, a := range arguments {
		fields, count := w.Defer(resp.Map), 3
		w.TextField("name", a.name)
		w.TextField("type", a.kind)
		if a.parts == nil {
			w.TextField("display_text", a.name)
		}
		if a.token != "" {
			count++
			w.TextField("token", a.token)
		}
		if a.flags != nil {
			count++
			w.Text("flags")
			statuses(w, "", a.flags)
		}
		if a.parts != nil {
			writeArguments(w, a.parts)
		}
		w.End(fields, count)
	}
}
