package value

import (
	"math/bits"
	"reflect"
	"unsafe"
)

// A reader decodes data. It overwrites every part, so the memory that it fills need not be zero.
type reader struct {
	times, shape    Value
	timeAt, shapeAt int
	rename          Renamer // nil, except in Rename

	// Small slices without pointers are cut from a block, which is much quicker than to allocate each. No word of a
	// block is given out twice.
	block []uint64
	used  int
}

const (
	wordBytes  = 8
	blockWords = 512
)

func (r *reader) start(times, shape Value) {
	r.times, r.shape = times, shape
	r.timeAt, r.shapeAt = 0, 0
}

func (r *reader) number() (n uint64) {
	n, r.shapeAt = numberAt(r.shape, r.shapeAt)
	return n
}

func (r *reader) time() int64 {
	r.timeAt += timeBytes
	return timeAt(r.times, r.timeAt-timeBytes)
}

func (r *reader) read(c *Codec, data unsafe.Pointer) { r.readEach(c, data, 1) }

func (r *reader) readNew(c *Codec) reflect.Value {
	made := reflect.New(c.typ)
	r.read(c, made.UnsafePointer())
	return made.Elem()
}

// readEach decodes items that lie one after another.
func (r *reader) readEach(c *Codec, first unsafe.Pointer, count int) {
	for item := range uintptr(count) {
		for i := range c.parts {
			p := &c.parts[i]
			at := unsafe.Add(first, item*c.size+p.offset)
			switch p.kind {
			case bits8:
				*(*uint8)(at) = uint8(r.number())
			case bits16:
				*(*uint16)(at) = uint16(r.number())
			case bits32:
				*(*uint32)(at) = uint32(r.number())
			case bits64:
				*(*uint64)(at) = r.number()
			case nodePart:
				*(*int)(at) = r.readNode()
			case ticksPart:
				*(*int64)(at) = r.time()
			case stampPart:
				*(*int64)(at) = r.readStamp()
			case setPart:
				r.readSet((*Bits)(at))
			case stringPart:
				*(*string)(at) = r.readString()
			case arrayPart:
				r.readEach(p.item, at, p.typ.Len())
			case slicePart:
				r.readSlice(p, (*sliceHeader)(at))
			case mapPart:
				reflect.NewAt(p.typ, at).Elem().Set(r.readMap(p))
			case interfacePart:
				reflect.NewAt(p.typ, at).Elem().Set(r.readHeld(p))
			}
		}
	}
}

func (r *reader) readNode() int {
	id := int(r.number())
	if r.rename != nil {
		return r.rename(id, false)
	}
	return id
}

func (r *reader) readStamp() int64 {
	isNone := r.shape[r.shapeAt] == 0
	r.shapeAt++
	if isNone {
		return 0
	}
	return r.time() + 1
}

func (r *reader) readSet(set *Bits) {
	for i := range set {
		set[i] = r.number()
	}
	if r.rename != nil {
		*set = set.renamed(r.rename)
	}
}

func (b *Bits) renamed(rename Renamer) (renamed Bits) {
	for i, word := range b {
		for ; word != 0; word &= word - 1 {
			id := rename(64*i+bits.TrailingZeros64(word), true)
			renamed[id/64] |= 1 << (id % 64)
		}
	}
	return renamed
}

func (r *reader) readString() string {
	size := int(r.number())
	r.shapeAt += size
	return string(r.shape[r.shapeAt-size : r.shapeAt])
}

func (r *reader) readSlice(p *part, slice *sliceHeader) {
	r.makeSlice(p, slice, int(r.number()))
	r.readEach(p.item, slice.first, slice.length)
}

// copySlice moves a slice of flat items to memory of its own.
func (r *reader) copySlice(p *part, slice *sliceHeader) {
	size := slice.length * int(p.item.size)
	items := unsafe.Slice((*byte)(slice.first), size)
	r.makeSlice(p, slice, slice.length)
	copy(unsafe.Slice((*byte)(slice.first), size), items)
}

// makeSlice gives a slice new memory for so many items, which the caller must fill.
func (r *reader) makeSlice(p *part, slice *sliceHeader, count int) {
	*slice = sliceHeader{}
	if count == 0 {
		return
	}
	words := (count*int(p.item.size) + wordBytes - 1) / wordBytes
	if p.item.isFlat() && words > 0 && words <= blockWords/4 {
		slice.first = r.cut(words)
	} else {
		reflect.NewAt(p.typ, unsafe.Pointer(slice)).Elem().Grow(count)
	}
	slice.length, slice.capacity = count, count
}

func (r *reader) cut(words int) unsafe.Pointer {
	if r.used+words > len(r.block) {
		// The blocks start small, for a reader that is used only once.
		r.block = make([]uint64, min(2*len(r.block)+words, blockWords))
		r.used = 0
	}
	r.used += words
	return unsafe.Pointer(&r.block[r.used-words])
}

func (r *reader) readMap(p *part) reflect.Value {
	made := reflect.MakeMap(p.typ)
	for range r.number() {
		key := r.readNew(p.key)
		made.SetMapIndex(key, r.readNew(p.item))
	}
	return made
}

// readHeld decodes what an interface holds.
func (r *reader) readHeld(p *part) reflect.Value {
	tag := r.number()
	if tag == 0 {
		return reflect.Zero(p.typ)
	}
	codec, _ := codecOfTag.Load(tag) // It was stored when the value was encoded.
	return r.readNew(codec.(*Codec))
}
