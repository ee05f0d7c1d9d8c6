package value

import (
	"encoding/binary"
	"fmt"
	"reflect"
	"strings"
	"sync"
	"unsafe"
)

// maxDepth bounds nesting, so that a slice or map that contains itself is an error and not a stack overflow.
const maxDepth = 200

// An Unsupported error names a part of a type or value that cannot be encoded. Encode panics with it where only the
// value shows the problem, as with a pointer inside an interface.
type Unsupported string

func (u Unsupported) Error() string { return string(u) }

// A Codec encodes and decodes values of type T.
type Codec[T any] struct{ root *coder }

// A decoding is the scratch space of one Decode. The coders reach it through pointers, so it lives on the heap, and an
// invariant decodes every node of every state.
type decoding[T any] struct {
	reader
	data T
}

// NewCodec returns the codec of T, or an error that names the field that it cannot handle.
func NewCodec[T any]() (Codec[T], error) {
	root, err := coderOf(reflect.TypeFor[T]())
	return Codec[T]{root}, err
}

// ClockField returns the path of a clock inside T, or "" if its declaration holds none.
func (c Codec[T]) ClockField() string { return c.root.clockField }

var writers = sync.Pool{New: func() any { return new(writer) }}

// Encode returns the canonical form of data. Nil and empty slices and maps are one value.
func (c Codec[T]) Encode(data *T) Value {
	w := writers.Get().(*writer)
	*w = writer{times: w.times[:0], shape: w.shape[:0]}
	c.root.encode(w, unsafe.Pointer(data))

	word := uint64(len(w.times)/timeBytes) << 1
	if w.unordered {
		word |= 1
	}
	var scratch [binary.MaxVarintLen64]byte
	header := binary.AppendUvarint(scratch[:0], word)
	var out strings.Builder
	out.Grow(len(header) + len(w.times) + len(w.shape))
	out.Write(header)
	out.Write(w.times)
	out.Write(w.shape)
	writers.Put(w)
	return Value(out.String())
}

// Decode returns a copy of the encoded data that shares nothing with any other, with its maps ready to write.
func (c Codec[T]) Decode(v Value) T {
	start, end, _ := v.header()
	d, ok := c.root.decodings.Get().(*decoding[T])
	if !ok {
		d = new(decoding[T])
	}
	d.reader = reader{times: v[start:end], shape: v[end:]}
	c.root.decode(&d.reader, unsafe.Pointer(&d.data))
	data := d.data
	*d = decoding[T]{}
	c.root.decodings.Put(d)
	return data
}

// Copy returns data as Decode would give it back: it shares no slice or map with the original, its empty slices are
// nil, and its maps are ready to write.
func (c Codec[T]) Copy(data T) T {
	if !c.root.shares {
		return data
	}
	original := data // Only this copy escapes to the heap.
	return c.Decode(c.Encode(&original))
}

// Copy is [Codec.Copy] for a caller that has no codec. It panics if T cannot be encoded.
func Copy[T any](data T) T {
	codec, err := NewCodec[T]()
	if err != nil {
		panic(err)
	}
	return codec.Copy(data)
}

type writer struct {
	times, shape []byte
	unordered    bool
	depth        int
}

func (w *writer) number(n uint64) { w.shape = binary.AppendUvarint(w.shape, n) }
func (w *writer) time(t int64)    { w.times = binary.BigEndian.AppendUint64(w.times, uint64(t)) }

func (w *writer) descend() {
	if w.depth++; w.depth > maxDepth {
		panic(Unsupported(fmt.Sprintf("a value nests more than %d deep or contains itself: use flatter data", maxDepth)))
	}
}

type reader struct {
	times, shape Value
	rename       Renamer // nil, except in Rename
}

func (r *reader) number() (n uint64) {
	for i := 0; ; i++ {
		b := r.shape[i]
		n |= uint64(b&0x7f) << (7 * i)
		if b < 0x80 {
			r.shape = r.shape[i+1:]
			return n
		}
	}
}

func (r *reader) time() int64 {
	t := timeAt(r.times, 0)
	r.times = r.times[timeBytes:]
	return t
}
