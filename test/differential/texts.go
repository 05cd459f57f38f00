package differential

import (
	"regexp"
	"slices"
	"strings"

	"redkite.dev/redkite/client"
)

// These rules look into the replies that are lines of text.

var (
	clientIdentity = regexp.MustCompile(`\b(id|l?addr|fd|age|idle|qbuf(-free)?|\w+-mem|rb[sp]|obl|oll|omem[\w-]*|events|tot-net-\w+)=\S+| (read-events|avg-pipeline-\S+)=\d+`)
	monitorOrigin  = regexp.MustCompile(`^\d+\.\d{6} (\[\d+ )(127\.0\.0\.1:\d+)?`)
	infoTimes      = regexp.MustCompile(`\b(usec\w*|avg_ttl|slowlog_time\w*)=[\d.]+`)
)

func replacing(pattern *regexp.Regexp, with string) Rule {
	return Rule{Normalize: func(r client.Reply) client.Reply {
		r.Text = pattern.ReplaceAllString(r.Text, with)
		return r
	}}
}

// fields keeps, in order of name and without their times, the lines of INFO that start with one of the prefixes.
func fields(prefixes ...string) Rule {
	return Rule{Normalize: func(r client.Reply) client.Reply {
		lines := slices.DeleteFunc(strings.Split(infoTimes.ReplaceAllString(r.Text, "$1"), "\r\n"), func(line string) bool {
			return !slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(line, prefix) })
		})
		slices.Sort(lines)
		r.Text = strings.Join(lines, " ")
		return r
	}}
}

// slowlogEntries hides each entry's id, times and address.
func slowlogEntries(r client.Reply) client.Reply {
	r.Elems = slices.Clone(r.Elems)
	for i, entry := range r.Elems {
		entry.Elems = slices.Clone(entry.Elems)
		for at, part := range entry.Elems {
			if at < 3 || at == 4 {
				entry.Elems[at] = shape(part)
			}
		}
		r.Elems[i] = entry
	}
	return r
}
