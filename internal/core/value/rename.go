package value

import (
	"math/bits"
	"reflect"
	"unsafe"
)

// NodeIDType is the type of a node's id. Package model declares that type, and sets this before any codec is made.
var NodeIDType reflect.Type

// A Renamer gives the new id of a node. InSet says that the id is a member of Bits, and not a value of NodeIDType.
type Renamer func(id int, inSet bool) int

// Rename returns v with each node id replaced, wherever its type shows it to be one.
func (c Codec[T]) Rename(v Value, rename Renamer) Value {
	start, end, _ := v.header()
	var data T
	c.root.decode(&reader{times: v[start:end], shape: v[end:], rename: rename}, unsafe.Pointer(&data))
	return c.Encode(&data)
}

// withRenaming lets the coder of a type that holds node ids replace them as it decodes.
func (c *coder) withRenaming(t reflect.Type) {
	decode := c.decode
	switch t {
	case NodeIDType:
		c.decode = func(r *reader, p unsafe.Pointer) {
			if decode(r, p); r.rename != nil {
				*(*int)(p) = r.rename(*(*int)(p), false)
			}
		}
	case reflect.TypeFor[Bits]():
		c.decode = func(r *reader, p unsafe.Pointer) {
			if decode(r, p); r.rename != nil {
				*(*Bits)(p) = (*Bits)(p).renamed(r.rename)
			}
		}
	}
}

func (b Bits) renamed(rename Renamer) (renamed Bits) {
	for i, word := range b {
		for ; word != 0; word &= word - 1 {
			id := rename(64*i+bits.TrailingZeros64(word), true)
			renamed[id/64] |= 1 << (id % 64)
		}
	}
	return renamed
}
