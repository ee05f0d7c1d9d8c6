package value

import (
	"cmp"
	"fmt"
	"math/big"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Shape says how a Shown is built.
type Shape int

// The shapes. The first three have no parts.
const (
	Text    Shape = iota // a string, a float, "none", or the result of a String method
	Integer              // logical times too
	Boolean
	List
	Set
	Record // each part has a Name
	Map    // the parts are key, value, key, value, in order of key
)

// Shown is data made readable. Its strings come from the author, so they must be escaped for a terminal, HTML or SVG.
type Shown struct {
	Name  string // of the field or variable
	Text  string // all of it, on one line
	Shape Shape
	Parts []Shown
	Zero  bool // of a variable or a field: it has its type's zero value, or holds only empty slices and maps
}

// A Style says whether the author's String methods are used, at every level of a value.
type Style bool

// The styles.
const (
	Plain             Style = false
	WithStringMethods Style = true
)

// Show makes v readable.
func (c *Codec) Show(v Value, style Style) Shown { return style.show(c.Decode(v)) }

// Variables shows a node's state as named variables: the fields of a struct, or else the state as a whole. A struct
// with a String method gives both.
func (c *Codec) Variables(v Value, style Style) []Shown { return style.variables(c.Decode(v), "state") }

func (style Style) variables(root reflect.Value, name string) (all []Shown) {
	if root.Kind() == reflect.Struct && root.NumField() > 0 && root.Field(0).Type() == reflect.TypeFor[Joined]() {
		all = style.variables(root.Field(1), name)
		for _, extra := range style.variables(root.Field(2), "Extra") {
			for slices.ContainsFunc(all, func(other Shown) bool { return other.Name == extra.Name }) {
				extra.Name = "Extra." + extra.Name
			}
			all = append(all, extra)
		}
		return all
	}
	whole := style.show(root)
	if whole.Shape == Record {
		return whole.Parts
	}
	whole.Name = name
	whole.Zero = isZero(root)
	if root.Kind() != reflect.Struct || showOwn(root) != nil {
		return []Shown{whole}
	}
	return append([]Shown{whole}, style.showRecord(root).Parts...)
}

func isZero(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.Slice, reflect.Map:
		return v.Len() == 0
	case reflect.Struct:
		for _, field := range v.Fields() {
			if !isZero(field) {
				return false
			}
		}
	case reflect.Array:
		for i := range v.Len() {
			if !isZero(v.Index(i)) {
				return false
			}
		}
	default:
		return v.IsZero()
	}
	return true
}

// Kind names the sort of message that s is: its Kind or Type field, or else the word that its text starts with.
func (s Shown) Kind() string {
	for _, field := range s.Parts {
		if strings.EqualFold(field.Name, "kind") || strings.EqualFold(field.Name, "type") {
			return field.Text
		}
	}
	text := strings.Trim(s.Text, `"`)
	if end := strings.IndexAny(text, "({[ "); end > 0 {
		return text[:end]
	}
	return text
}

// show makes v readable. v must be addressable.
func (style Style) show(v reflect.Value) Shown {
	v = reflect.NewAt(v.Type(), v.Addr().UnsafePointer()).Elem() // lifts the ban on reading unexported fields
	if own := showOwn(v); own != nil {
		return *own
	}
	if text, ok := style.stringMethod(v); ok {
		return Shown{Text: text}
	}
	switch v.Kind() {
	case reflect.Struct:
		return style.showRecord(v)
	case reflect.Array, reflect.Slice:
		var items []Shown
		for _, item := range v.Seq2() {
			items = append(items, style.show(item))
		}
		return collection(List, "[", items, "]")
	case reflect.Map:
		return style.showMap(v)
	case reflect.Interface:
		if v.IsNil() {
			return Shown{Text: "none"}
		}
		return style.showCopy(v.Elem())
	case reflect.Bool:
		return Shown{Shape: Boolean, Text: strconv.FormatBool(v.Bool())}
	case reflect.String:
		return Shown{Text: cmp.Or(v.String(), `""`)}
	}
	if v.CanInt() || v.CanUint() {
		return Shown{Shape: Integer, Text: fmt.Sprintf("%d", v.Interface())}
	}
	return Shown{Text: fmt.Sprint(v.Interface())}
}

func (style Style) showCopy(v reflect.Value) Shown {
	return style.show(reflect.NewAt(v.Type(), addressOfCopy(v)).Elem())
}

// showOwn handles the structs that wrap Ticks, Stamp or Bits, which keep their shape although they have String methods.
func showOwn(v reflect.Value) *Shown {
	if v.Kind() != reflect.Struct || v.NumField() == 0 {
		return nil
	}
	switch inner := v.Field(v.NumField() - 1); inner.Type() {
	case reflect.TypeFor[Ticks]():
		return new(integer(inner.Int()))
	case reflect.TypeFor[Stamp]():
		if inner.Int() == 0 {
			return &Shown{Text: "none"}
		}
		return new(integer(inner.Int() - 1))
	case reflect.TypeFor[Bits]():
		var members []Shown
		for id := range 64 * inner.Len() {
			if inner.Index(id/64).Uint()>>(id%64)&1 == 1 {
				members = append(members, integer(int64(id)))
			}
		}
		return new(collection(Set, "{", members, "}"))
	}
	return nil
}

func integer(n int64) Shown { return Shown{Shape: Integer, Text: strconv.FormatInt(n, 10)} }

// stringMethod calls v's String method. One that panics is passed over, and so is one that merely comes with an
// embedded field, since it would hide the other fields.
func (style Style) stringMethod(v reflect.Value) (text string, ok bool) {
	stringer, ok := v.Addr().Interface().(fmt.Stringer)
	if !ok || style == Plain {
		return "", false
	}
	defer func() { ok = recover() == nil && ok }()
	text = stringer.String()
	if v.Kind() == reflect.Struct && v.NumField() > 1 {
		for field, inner := range v.Fields() {
			if field.Anonymous && style.show(inner).Text == text {
				return "", false
			}
		}
	}
	return text, true
}

func (style Style) showRecord(v reflect.Value) Shown {
	record := Shown{Shape: Record}
	var texts []string
	for field, inner := range v.Fields() {
		if field.Name == "_" {
			continue
		}
		part := style.show(inner)
		part.Name = field.Name
		part.Zero = isZero(inner)
		record.Parts = append(record.Parts, part)
		texts = append(texts, field.Name+": "+part.Text)
	}
	record.Text = v.Type().Name()
	if cut := strings.IndexFunc(record.Text, func(r rune) bool { return r != '_' && unicode.IsPunct(r) }); cut >= 0 {
		record.Text = record.Text[:cut] // type arguments
	}
	if len(texts) > 0 || record.Text == "" {
		record.Text += "{" + strings.Join(texts, ", ") + "}"
	}
	return record
}

func (style Style) showMap(v reflect.Value) Shown {
	var entries [][2]Shown
	for key, item := range v.Seq2() {
		entries = append(entries, [2]Shown{style.showCopy(key), style.showCopy(item)})
	}
	slices.SortFunc(entries, func(a, b [2]Shown) int {
		return cmp.Or(compareShown(a[0], b[0]), compareShown(a[1], b[1]))
	})
	shown := Shown{Shape: Map}
	var texts []string
	for _, entry := range entries {
		shown.Parts = append(shown.Parts, entry[:]...)
		texts = append(texts, entry[0].Text+": "+entry[1].Text)
	}
	shown.Text = "{" + strings.Join(texts, ", ") + "}"
	return shown
}

func compareShown(a, b Shown) int {
	if a.Shape == Integer && b.Shape == Integer {
		x, _ := new(big.Int).SetString(a.Text, 10)
		y, _ := new(big.Int).SetString(b.Text, 10)
		return x.Cmp(y)
	}
	return cmp.Or(cmp.Compare(a.Shape, b.Shape), cmp.Compare(a.Text, b.Text))
}

func collection(shape Shape, open string, parts []Shown, closing string) Shown {
	texts := make([]string, len(parts))
	for i, part := range parts {
		texts[i] = part.Text
	}
	return Shown{Shape: shape, Parts: parts, Text: open + strings.Join(texts, ", ") + closing}
}
