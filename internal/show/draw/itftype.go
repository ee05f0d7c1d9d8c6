package draw

import (
	"fmt"
	"slices"
	"strings"

	"github.com/turnstile-mc/turnstile/internal/core/value"
)

// An itfType collects the forms that one variable or field takes over a whole run. Readers of ITF are typed, so one
// with several forms, such as a timestamp that may be "none", is written as a variant throughout.
type itfType struct{ forms []*itfForm }

type itfForm struct {
	signature, tag string
	shape          value.Shape
	fields         []string
	parts          []itfType // a record's fields, a map's key and value, or the one type of a collection's members
}

const noneTag = "None"

// shapeTags name the forms of a variant. A record whose type has a name goes by that name instead.
var shapeTags = map[value.Shape]string{
	value.Text: "Str", value.Integer: "Int", value.Boolean: "Bool",
	value.List: "Seq", value.Set: "Set", value.Map: "Map", value.Record: "Record",
}

func tagOf(v value.Shown) string {
	if v.Shape == value.Text && v.Text == "none" {
		return noneTag
	}
	if name, _, _ := strings.Cut(v.Text, "{"); v.Shape == value.Record && name != "" {
		return name
	}
	return shapeTags[v.Shape]
}

// formOf finds a value's form, or adds it.
func (t *itfType) formOf(v value.Shown) *itfForm {
	signature := fmt.Sprint(v.Shape, tagOf(v))
	if v.Shape == value.Record {
		for _, field := range v.Parts {
			signature += " " + field.Name
		}
	}
	var tags []string
	for _, form := range t.forms {
		if form.signature == signature {
			return form
		}
		tags = append(tags, form.tag)
	}
	form := &itfForm{signature: signature, tag: unused(tagOf(v), tags), shape: v.Shape, parts: make([]itfType, 1)}
	switch v.Shape {
	case value.Map:
		form.parts = make([]itfType, 2)
	case value.Record:
		form.parts = make([]itfType, len(v.Parts))
		for _, field := range v.Parts {
			// Quint takes any object with a field "tag" for a variant.
			form.fields = append(form.fields, unused(field.Name, append([]string{"tag"}, form.fields...)))
		}
	case value.Text, value.Integer, value.Boolean, value.List, value.Set:
	}
	t.forms = append(t.forms, form)
	return form
}

func unused(name string, taken []string) string {
	for slices.Contains(taken, name) {
		name += "_"
	}
	return name
}

func (f *itfForm) part(i int) *itfType { return &f.parts[i%len(f.parts)] }

// admit widens the type to hold v.
func (t *itfType) admit(v value.Shown) {
	form := t.formOf(v)
	for i, part := range v.Parts {
		form.part(i).admit(part)
	}
}

// isVariant is false for strings of which some are "none".
func (t *itfType) isVariant() bool {
	return len(t.forms) > 1 && slices.ContainsFunc(t.forms, func(f *itfForm) bool { return f.shape != value.Text })
}

func (f *itfForm) isNone() bool { return f.shape == value.Text && f.tag == noneTag }

// tag calls the one form besides "none" Some, as Quint and Apalache do.
func (t *itfType) tag(f *itfForm) string {
	if len(t.forms) == 2 && !f.isNone() && slices.ContainsFunc(t.forms, (*itfForm).isNone) {
		return "Some"
	}
	return f.tag
}

// expression gives an admitted value as ITF.
func (t *itfType) expression(v value.Shown) any {
	form := t.formOf(v)
	switch {
	case !t.isVariant():
		return form.expression(v)
	case form.isNone():
		return object{"tag": noneTag, "value": object{}}
	}
	return object{"tag": t.tag(form), "value": form.expression(v)}
}

func (f *itfForm) expression(v value.Shown) any {
	parts := make([]any, len(v.Parts))
	for i, part := range v.Parts {
		parts[i] = f.part(i).expression(part)
	}
	switch f.shape {
	case value.Integer:
		return object{"#bigint": v.Text}
	case value.Boolean:
		return v.Text == "true"
	case value.List:
		return parts
	case value.Set:
		return object{"#set": parts}
	case value.Map:
		return object{"#map": slices.AppendSeq([][]any{}, slices.Chunk(parts, 2))}
	case value.Record:
		record := object{}
		for i, name := range f.fields {
			record[name] = parts[i]
		}
		return record
	case value.Text:
	}
	if v.Text == `""` { // how the empty string is shown to people
		return ""
	}
	return v.Text
}

// String gives the type in Apalache's notation. The members of a collection that is always empty are given as strings.
func (t *itfType) String() string {
	if len(t.forms) == 0 {
		return shapeTags[value.Text]
	}
	if !t.isVariant() {
		return t.forms[0].String()
	}
	options := make([]string, len(t.forms))
	for i, form := range t.forms {
		options[i] = fmt.Sprintf("%s(%s)", t.tag(form), form)
		if form.isNone() {
			options[i] = noneTag + "({})"
		}
	}
	slices.Sort(options)
	return "(" + strings.Join(options, " | ") + ")"
}

func (f *itfForm) String() string {
	switch f.shape {
	case value.List, value.Set:
		return fmt.Sprintf("%s(%s)", shapeTags[f.shape], f.part(0))
	case value.Map:
		return fmt.Sprintf("(%s -> %s)", f.part(0), f.part(1))
	case value.Record:
		fields := make([]string, len(f.fields))
		for i, name := range f.fields {
			fields[i] = fmt.Sprintf(" %s: %s", name, f.part(i))
		}
		return "{" + strings.Join(fields, ",") + " }"
	case value.Text, value.Integer, value.Boolean:
	}
	return shapeTags[f.shape]
}
