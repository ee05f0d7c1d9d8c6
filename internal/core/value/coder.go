package value

import (
	"bytes"
	"fmt"
	"hash/fnv"
	"reflect"
	"slices"
	"sync"
	"unsafe"
)

// A coder handles one type. It works through pointers, because reflection cannot set unexported fields and no field
// may be left out.
type coder struct {
	encode     func(*writer, unsafe.Pointer)
	decode     func(*reader, unsafe.Pointer)
	shares     bool      // an assignment would share memory
	clockField string    // the path of a clock inside the type, if there is one
	decodings  sync.Pool // spare scratch space for Codec.Decode
}

var coders sync.Map // reflect.Type to *coder

func coderOf(t reflect.Type) (*coder, error) {
	if known, ok := coders.Load(t); ok {
		return known.(*coder), nil
	}
	c, err := compiler{}.compile(t, t.String())
	if err == nil {
		coders.Store(t, c)
	}
	return c, err
}

// A compiler holds the coders under construction, which lets a type refer to itself.
type compiler map[reflect.Type]*coder

func (open compiler) compile(t reflect.Type, path string) (*coder, error) {
	if c, ok := open[t]; ok {
		return c, nil
	}
	c := new(coder)
	open[t] = c
	defer c.withRenaming(t)
	switch t {
	case reflect.TypeFor[Ticks]():
		c.forTicks(path)
		return c, nil
	case reflect.TypeFor[Stamp]():
		c.forStamp()
		return c, nil
	}
	switch t.Kind() {
	case reflect.String:
		c.forString()
	case reflect.Struct:
		return c, c.forStruct(t, path, open)
	case reflect.Array:
		return c, c.forArray(t, path, open)
	case reflect.Slice:
		return c, c.forSlice(t, path, open)
	case reflect.Map:
		return c, c.forMap(t, path, open)
	case reflect.Interface:
		c.forInterface(t, path)
	case reflect.Complex64:
		return c, c.forArray(reflect.TypeFor[[2]float32](), path, open)
	case reflect.Complex128:
		return c, c.forArray(reflect.TypeFor[[2]float64](), path, open)
	case reflect.Pointer, reflect.UnsafePointer, reflect.Func, reflect.Chan:
		return nil, Unsupported(fmt.Sprintf("%s has type %s, which cannot be copied and compared: "+
			"use numbers, strings, arrays, slices, maps and structs", path, t))
	default:
		c.forScalar(t.Size())
	}
	return c, nil
}

func (c *coder) forTicks(path string) {
	c.clockField = path
	c.encode = func(w *writer, p unsafe.Pointer) { w.time(*(*int64)(p)) }
	c.decode = func(r *reader, p unsafe.Pointer) { *(*int64)(p) = r.time() }
}

func (c *coder) forStamp() {
	c.encode = func(w *writer, p unsafe.Pointer) {
		stamp := *(*int64)(p)
		w.number(uint64(min(stamp, 1)))
		if stamp != 0 {
			w.time(stamp - 1)
		}
	}
	c.decode = func(r *reader, p unsafe.Pointer) {
		if r.number() != 0 {
			*(*int64)(p) = r.time() + 1
		}
	}
}

// forScalar treats booleans, integers and floats alike, as their bits.
func (c *coder) forScalar(size uintptr) {
	switch size {
	case 1:
		forBits[uint8](c)
	case 2:
		forBits[uint16](c)
	case 4:
		forBits[uint32](c)
	default:
		forBits[uint64](c)
	}
}

func forBits[T uint8 | uint16 | uint32 | uint64](c *coder) {
	c.encode = func(w *writer, p unsafe.Pointer) { w.number(uint64(*(*T)(p))) }
	c.decode = func(r *reader, p unsafe.Pointer) { *(*T)(p) = T(r.number()) }
}

func (c *coder) forString() {
	c.encode = func(w *writer, p unsafe.Pointer) {
		text := *(*string)(p)
		w.number(uint64(len(text)))
		w.shape = append(w.shape, text...)
	}
	c.decode = func(r *reader, p unsafe.Pointer) {
		size := r.number()
		*(*string)(p), r.shape = string(r.shape[:size]), r.shape[size:]
	}
}

// part compiles the coder of a field or element. If that part shares memory or holds a clock, so does the whole.
func (c *coder) part(t reflect.Type, path string, open compiler) (*coder, error) {
	part, err := open.compile(t, path)
	if err != nil {
		return nil, err
	}
	c.shares = c.shares || part.shares
	if c.clockField == "" {
		c.clockField = part.clockField
	}
	return part, nil
}

func (c *coder) forStruct(t reflect.Type, path string, open compiler) error {
	type field struct {
		*coder
		offset uintptr
	}
	var fields []field
	for f := range t.Fields() {
		if f.Type.Size() == 0 {
			continue // A field of no size has a single value, so it holds no state.
		}
		part, err := c.part(f.Type, path+"."+f.Name, open)
		if err != nil {
			return err
		}
		fields = append(fields, field{part, f.Offset})
	}
	c.encode = func(w *writer, p unsafe.Pointer) {
		for _, f := range fields {
			f.encode(w, unsafe.Add(p, f.offset))
		}
	}
	c.decode = func(r *reader, p unsafe.Pointer) {
		for _, f := range fields {
			f.decode(r, unsafe.Add(p, f.offset))
		}
	}
	return nil
}

func (c *coder) encodeEach(w *writer, first unsafe.Pointer, count int, size uintptr) {
	for i := range uintptr(count) {
		c.encode(w, unsafe.Add(first, i*size))
	}
}

func (c *coder) decodeEach(r *reader, first unsafe.Pointer, count int, size uintptr) {
	for i := range uintptr(count) {
		c.decode(r, unsafe.Add(first, i*size))
	}
}

func (c *coder) forArray(t reflect.Type, path string, open compiler) error {
	item, err := c.part(t.Elem(), path+"[i]", open)
	count, size := t.Len(), t.Elem().Size()
	c.encode = func(w *writer, p unsafe.Pointer) { item.encodeEach(w, p, count, size) }
	c.decode = func(r *reader, p unsafe.Pointer) { item.decodeEach(r, p, count, size) }
	return err
}

func (c *coder) forSlice(t reflect.Type, path string, open compiler) error {
	c.shares = true
	item, err := c.part(t.Elem(), path+"[i]", open)
	size := t.Elem().Size()
	c.encode = func(w *writer, p unsafe.Pointer) {
		header := *(*[]byte)(p) // every slice has the same header
		w.number(uint64(len(header)))
		w.descend()
		item.encodeEach(w, unsafe.Pointer(unsafe.SliceData(header)), len(header), size)
		w.depth--
	}
	c.decode = func(r *reader, p unsafe.Pointer) {
		count := int(r.number())
		if count == 0 {
			return
		}
		slice := reflect.NewAt(t, p).Elem()
		slice.Grow(count)
		slice.SetLen(count)
		item.decodeEach(r, slice.UnsafePointer(), count, size)
	}
	return err
}

func (c *coder) forMap(t reflect.Type, path string, open compiler) error {
	c.shares = true
	key, err := c.part(t.Key(), path+"'s key", open)
	if err != nil {
		return err
	}
	item, err := c.part(t.Elem(), path+"[key]", open)
	type entry struct {
		key  []byte // A time cannot be a map key, so the encoding of a key has no times.
		item unsafe.Pointer
	}
	c.encode = func(w *writer, p unsafe.Pointer) {
		var entries []entry
		w.descend()
		for k, v := range reflect.NewAt(t, p).Elem().Seq2() {
			keyWriter := writer{depth: w.depth}
			key.encode(&keyWriter, addressOfCopy(k))
			entries = append(entries, entry{keyWriter.shape, addressOfCopy(v)})
		}
		slices.SortFunc(entries, func(a, b entry) int { return bytes.Compare(a.key, b.key) })
		w.unordered = w.unordered || len(entries) > 1
		w.number(uint64(len(entries)))
		for _, e := range entries {
			w.shape = append(w.shape, e.key...)
			item.encode(w, e.item)
		}
		w.depth--
	}
	c.decode = func(r *reader, p unsafe.Pointer) {
		made := reflect.MakeMap(t)
		for range r.number() {
			made.SetMapIndex(key.decodeNew(r, t.Key()), item.decodeNew(r, t.Elem()))
		}
		reflect.NewAt(t, p).Elem().Set(made)
	}
	return err
}

func (c *coder) forInterface(t reflect.Type, path string) {
	c.shares = true
	c.encode = func(w *writer, p unsafe.Pointer) {
		held := reflect.NewAt(t, p).Elem().Elem()
		if !held.IsValid() {
			w.number(0)
			return
		}
		inner, err := coderOf(held.Type())
		if err != nil {
			panic(Unsupported(fmt.Sprintf("in %s, %v", path, err)))
		}
		w.number(tagOf(held.Type()))
		w.descend()
		inner.encode(w, addressOfCopy(held))
		w.depth--
	}
	c.decode = func(r *reader, p unsafe.Pointer) {
		tag := r.number()
		if tag == 0 {
			return
		}
		held, _ := typeOfTag.Load(tag)
		inner, _ := coderOf(held.(reflect.Type)) // it was compiled when the value was encoded
		reflect.NewAt(t, p).Elem().Set(inner.decodeNew(r, held.(reflect.Type)))
	}
}

func (c *coder) decodeNew(r *reader, t reflect.Type) reflect.Value {
	made := reflect.New(t)
	c.decode(r, made.UnsafePointer())
	return made.Elem()
}

func addressOfCopy(v reflect.Value) unsafe.Pointer {
	made := reflect.New(v.Type())
	made.Elem().Set(v)
	return made.UnsafePointer()
}

var typeOfTag, tagOfType sync.Map

// tagOf numbers the types found inside interfaces. The number comes from the type's name, so that the order of Values
// does not depend on which type was met first. Types that share a name take the next free number.
func tagOf(t reflect.Type) uint64 {
	if tag, ok := tagOfType.Load(t); ok {
		return tag.(uint64)
	}
	name := fnv.New32a()
	_, _ = name.Write([]byte(t.PkgPath() + " " + t.String()))
	for tag := uint64(name.Sum32())<<10 + 1; ; tag++ {
		if owner, _ := typeOfTag.LoadOrStore(tag, t); owner == t {
			tagOfType.Store(t, tag)
			return tag
		}
	}
}
