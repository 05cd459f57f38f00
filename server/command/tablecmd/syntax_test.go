package tablecmd

import (
	"fmt"
	"testing"
)

func TestSyntaxBecomesATree(t *testing.T) {
	for syntax, want := range map[string]string{
		"key [key ...]":             "[{key key  [multiple] []}]",
		"ON|OFF":                    "[{on-oneof oneof  [] [{on pure-token ON [] []} {off pure-token OFF [] []}]}]",
		"[EX seconds|KEEPTTL]":      "[{seconds-oneof oneof  [optional] [{seconds string EX [] []} {keepttl pure-token KEEPTTL [] []}]}]",
		"key value [key value ...]": "[{key-block block  [multiple] [{key key  [] []} {value string  [] []}]}]",
		"[name [name ...]]":         "[{name string  [optional multiple] []}]",
	} {
		if got := fmt.Sprint(parseSyntax(syntax)); got != want {
			t.Errorf("%s:\n got %s\nwant %s", syntax, got, want)
		}
	}
}

func FuzzEveryArgumentHasAName(f *testing.F) {
	f.Add("key [NX|XX] <a b|C> [x ...] ] | [")
	f.Fuzz(func(t *testing.T, syntax string) {
		for _, a := range parseSyntax(syntax) {
			if a.name == "" {
				t.Errorf("%q has an argument with no name", syntax)
			}
		}
	})
}
