package value

import (
	"fmt"
	"reflect"
	"sync"
	"sync/atomic"
	"unsafe"
)

// An Unsupported error names a part of a type or value that cannot be encoded. Encode panics with it where only the
// value shows the problem, as with a pointer inside an interface.
type Unsupported string

func (u Unsupported) Error() string { return string(u) }

// NodeIDType is the type of a node's id. Package model declares that type, and sets this before any codec is made.
var NodeIDType reflect.Type

// A Codec encodes and decodes the values of one type. It works through pointers, because reflection cannot set
// unexported fields and no field may be left out. It is not generic, so that it is compiled once and not for each type.
type Codec struct {
	typ        reflect.Type
	size       uintptr
	parts      []part // the fields of nested structs are listed flat
	shares     bool   // an assignment would share memory
	hasStrings bool
	clockField string        // the path of a clock inside the type, if there is one
	tag        atomic.Uint64 // see tagOf
	cells      sync.Pool     // of *Cell
}

// A part is a piece of data that is encoded in one way.
type part struct {
	kind   partKind
	offset uintptr
	typ    reflect.Type
	path   string // for an error
	key    *Codec // of a map
	item   *Codec // of an array, a slice or a map
}

type partKind uint8

const (
	// Booleans, integers and floats are treated alike, as their bits.
	bits8 partKind = iota
	bits16
	bits32
	bits64
	ticksPart
	stampPart
	nodePart
	setPart
	stringPart
	arrayPart
	slicePart
	mapPart
	interfacePart
)

var codecs sync.Map // reflect.Type to *Codec

// NewCodec returns the codec of T, or an error that names the field that it cannot handle.
func NewCodec[T any]() (*Codec, error) { return CodecOf(reflect.TypeFor[T]()) }

// CodecOf is NewCodec for a type that is known only at run time.
func CodecOf(t reflect.Type) (*Codec, error) {
	known, ok := codecs.Load(t)
	if ok {
		return known.(*Codec), nil
	}
	c, err := compiler{}.compile(t, t.String())
	if err != nil {
		return nil, err
	}
	codecs.Store(t, c)
	return c, nil
}

// ClockField returns the path of a clock inside the type, or "" if its declaration holds none.
func (c *Codec) ClockField() string { return c.clockField }

// isFlat reports whether the type holds no pointer, so that a copy of its bytes is a whole copy.
func (c *Codec) isFlat() bool { return !c.shares && !c.hasStrings }

// sharesOnlyFlatSlices reports whether all the memory that an assignment would share is that of the type's own slices,
// whose items are flat.
func (c *Codec) sharesOnlyFlatSlices() bool {
	for i := range c.parts {
		p := &c.parts[i]
		switch {
		case p.kind == mapPart, p.kind == interfacePart:
			return false
		case p.kind == arrayPart && p.item.shares, p.kind == slicePart && !p.item.isFlat():
			return false
		}
	}
	return true
}

// A compiler holds the codecs under construction, which lets a type refer to itself.
type compiler map[reflect.Type]*Codec

func (open compiler) compile(t reflect.Type, path string) (*Codec, error) {
	c, ok := open[t]
	if ok {
		return c, nil
	}
	c = &Codec{typ: t, size: t.Size()}
	open[t] = c
	return c, open.addParts(c, part{typ: t, path: path})
}

// addParts adds the parts of a piece of data whose type, offset and path are given.
func (open compiler) addParts(c *Codec, p part) (err error) {
	switch p.typ.Kind() {
	case reflect.Struct:
		return open.addFields(c, p)
	case reflect.Complex64:
		p.typ = reflect.TypeFor[[2]float32]()
	case reflect.Complex128:
		p.typ = reflect.TypeFor[[2]float64]()
	case reflect.Pointer, reflect.UnsafePointer, reflect.Func, reflect.Chan:
		return Unsupported(fmt.Sprintf("%s has type %s, which cannot be copied and compared: "+
			"use numbers, strings, arrays, slices, maps and structs", p.path, p.typ))
	default:
	}
	p.kind = kindOf(p.typ)
	switch p.kind {
	case ticksPart:
		c.noteClock(p.path)
	case stringPart:
		c.hasStrings = true
	case arrayPart:
		p.item, err = open.inner(c, p.typ.Elem(), p.path+"[i]")
	case slicePart:
		c.shares = true
		p.item, err = open.inner(c, p.typ.Elem(), p.path+"[i]")
	case mapPart:
		c.shares = true
		p.key, err = open.inner(c, p.typ.Key(), p.path+"'s key")
		if err == nil {
			p.item, err = open.inner(c, p.typ.Elem(), p.path+"[key]")
		}
	case interfacePart:
		c.shares = true
	case bits8, bits16, bits32, bits64, stampPart, nodePart, setPart:
	}
	c.parts = append(c.parts, p)
	return err
}

func (open compiler) addFields(c *Codec, whole part) error {
	for f := range whole.typ.Fields() {
		if f.Type.Size() == 0 {
			continue // A field of no size has a single value, so it holds no state.
		}
		err := open.addParts(c, part{typ: f.Type, offset: whole.offset + f.Offset, path: whole.path + "." + f.Name})
		if err != nil {
			return err
		}
	}
	return nil
}

// inner compiles the codec of an element or a key. What is true of that part is true of the whole.
func (open compiler) inner(whole *Codec, t reflect.Type, path string) (*Codec, error) {
	c, err := open.compile(t, path)
	// A codec that is still under construction contains itself, which it can do only by sharing memory.
	whole.shares = whole.shares || c.shares
	whole.hasStrings = whole.hasStrings || c.hasStrings
	whole.noteClock(c.clockField)
	return c, err
}

func (c *Codec) noteClock(path string) {
	if c.clockField == "" {
		c.clockField = path
	}
}

func kindOf(t reflect.Type) partKind {
	switch t {
	case reflect.TypeFor[Ticks]():
		return ticksPart
	case reflect.TypeFor[Stamp]():
		return stampPart
	case reflect.TypeFor[Bits]():
		return setPart
	case NodeIDType:
		return nodePart
	}
	switch t.Kind() {
	case reflect.String:
		return stringPart
	case reflect.Array:
		return arrayPart
	case reflect.Slice:
		return slicePart
	case reflect.Map:
		return mapPart
	case reflect.Interface:
		return interfacePart
	default:
		return map[uintptr]partKind{1: bits8, 2: bits16, 4: bits32, 8: bits64}[t.Size()]
	}
}

// sliceHeader is the layout of every slice.
type sliceHeader struct {
	first            unsafe.Pointer
	length, capacity int
}
