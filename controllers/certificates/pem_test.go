package certificates

import (
	"maps"
	"reflect"
	"strings"
	"testing"
)

// What Read returns goes through JSON, is compared with what came back, and ca.crt is handed to every user.
func TestReadGivesTheSameHoweverTheFilesWereSaved(t *testing.T) {
	data := keep(t, nil, names, start)
	data[ChainKey] = append(data[ChainKey], data[AuthoritiesKey]...)
	want, err := Read(data)
	if err != nil || strings.Count(want.Chain, "-----BEGIN") != 2 || want.Authorities != string(data[AuthoritiesKey]) {
		t.Fatal(err)
	}
	for form, save := range map[string]func(string) string{
		"CRLF":                    func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
		"no last line end":        strings.TrimSpace,
		"files with BOMs, joined": func(text string) string { return strings.ReplaceAll(text, "-----BEGIN", "\uFEFF-----BEGIN") },
		"a comment in Latin-1":    func(text string) string { return "Bag Attributes\n    friendlyName: Soci\xe9t\xe9\n" + text },
		"with the key": func(text string) string {
			return strings.TrimSuffix(text, string(data[PrivateKey])) + string(data[PrivateKey])
		},
	} {
		for _, key := range []string{ChainKey, PrivateKey, AuthoritiesKey} {
			saved := maps.Clone(data)
			saved[key] = []byte(save(string(data[key])))
			if got, err := Read(saved); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("%s, %s: it differs (%v)", key, form, err)
			}
		}
	}
}
