// Command apidoc prints docs/api.md from the CRD files that it is given.
//
// Every fact comes from a schema. The Go types only say which fields are Kubernetes' own, and which
// have a type that was listed before; each of those gets one line.
package main

import (
	"fmt"
	"log"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"

	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	redkitev1 "redkite.dev/redkite/api/v1"
)

const preface = `# API reference

Generated from the CRDs by ` + "`make generate`" + `. [The operator](operator.md), [security](security.md) and [backups](backups.md) explain the fields.
Every kind is in ` + "`redkite.dev/v1`" + `, and has a namespace. A field that is required is so only where its parent is given.
`

func main() {
	scheme := runtime.NewScheme()
	if err := redkitev1.AddToScheme(scheme); err != nil {
		log.Fatal(err)
	}
	fmt.Print(preface)
	for _, path := range os.Args[1:] {
		text, err := os.ReadFile(path)
		if err != nil {
			log.Fatal(err)
		}
		var crd apiextensions.CustomResourceDefinition
		if err := yaml.Unmarshal(text, &crd); err != nil {
			log.Fatalf("%s: %v", path, err)
		}
		printKind(crd, scheme.KnownTypes(redkitev1.GroupVersion)[crd.Spec.Names.Kind])
	}
}

func printKind(crd apiextensions.CustomResourceDefinition, goType reflect.Type) {
	root := crd.Spec.Versions[0].Schema.OpenAPIV3Schema
	fmt.Printf("\n## %s\n\n%s\n", crd.Spec.Names.Kind, oneLine(root.Description))
	for _, name := range crd.Spec.Names.ShortNames {
		fmt.Printf("Its short name is `%s`.\n", name)
	}
	seen := listed{}
	for _, part := range []string{"spec", "status"} {
		fmt.Printf("\n| Field of `%s` | Type | Meaning | Rules |\n|---|---|---|---|\n", part)
		seen.printFields(part+".", root.Properties[part], fieldType(goType, part))
	}
	if all := slices.Concat(root.XValidations, root.Properties["spec"].XValidations); len(all) > 0 {
		fmt.Print("\nRules across fields:\n\n")
		for _, rule := range all {
			fmt.Printf("- %s\n", message(rule))
		}
	}
}

// listed has the path at which each of a kind's types was spelt out.
type listed map[reflect.Type]string

func (seen listed) printFields(prefix string, parent apiextensions.JSONSchemaProps, parentType reflect.Type) {
	for _, name := range slices.Sorted(maps.Keys(parent.Properties)) {
		field, goType := parent.Properties[name], fieldType(parentType, name)
		element, path, kind := field, prefix+name, ""
		switch {
		case field.Items != nil:
			element, path, kind = *field.Items.Schema, path+"[]", "list of "
		case field.AdditionalProperties != nil:
			element, path, kind = *field.AdditionalProperties.Schema, path+".*", "map of "
		}
		expand := false
		switch {
		case goType.Kind() != reflect.Struct:
			kind += element.Type
		case strings.HasPrefix(goType.PkgPath(), "k8s.io/"):
			kind += "Kubernetes' `" + goType.Name() + "`"
		case seen[goType] != "":
			kind += "the same as `" + seen[goType] + "`"
		default:
			kind, seen[goType], expand = kind+"object", path, true
		}
		_, shown, _ := strings.Cut(prefix+name, ".")
		fmt.Printf("| `%s` | %s | %s | %s |\n", shown, kind, oneLine(field.Description), rules(field, slices.Contains(parent.Required, name)))
		if expand {
			seen.printFields(path+".", element, goType)
		}
	}
}

// fieldType returns the type of a struct's field, by its name in JSON, or that of the field's elements.
func fieldType(parent reflect.Type, name string) reflect.Type {
	for _, field := range reflect.VisibleFields(parent) {
		if tagged, _, _ := strings.Cut(field.Tag.Get("json"), ","); tagged == name {
			goType := field.Type
			for slices.Contains([]reflect.Kind{reflect.Pointer, reflect.Slice, reflect.Map}, goType.Kind()) {
				goType = goType.Elem()
			}
			return goType
		}
	}
	panic(fmt.Sprintf("%s has no field %s", parent, name))
}

func rules(field apiextensions.JSONSchemaProps, required bool) string {
	var all []string
	if required {
		all = append(all, "required")
	}
	if field.Default != nil {
		all = append(all, "default "+literal(*field.Default))
	}
	if len(field.Enum) > 0 {
		var values []string
		for _, value := range field.Enum {
			values = append(values, literal(value))
		}
		all = append(all, "one of "+strings.Join(values, ", "))
	}
	all = slices.Concat(all, bound("at least %.0f", field.Minimum), bound("at most %.0f", field.Maximum),
		bound("at most %d characters", field.MaxLength), bound("at most %d items", field.MaxItems), bound("at most %d entries", field.MaxProperties))
	for _, rule := range field.XValidations {
		all = append(all, message(rule))
	}
	return strings.Join(all, "; ")
}

func message(rule apiextensions.ValidationRule) string {
	if rule.FieldPath == "" {
		return oneLine(rule.Message)
	}
	return "`" + strings.TrimPrefix(rule.FieldPath, ".") + "`: " + oneLine(rule.Message)
}

func bound[Number int64 | float64](format string, limit *Number) []string {
	if limit == nil {
		return nil
	}
	return []string{fmt.Sprintf(format, *limit)}
}

func literal(value apiextensions.JSON) string {
	return "`" + strings.Trim(string(value.Raw), `"`) + "`"
}

// oneLine makes plain text fit a cell of a Markdown table.
func oneLine(text string) string {
	return strings.NewReplacer("|", `\|`, "<", `\<`, "*", `\*`).Replace(strings.Join(strings.Fields(text), " "))
}
