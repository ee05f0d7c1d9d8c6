package value

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/fnv"
	"reflect"
	"slices"
	"sync"
	"unsafe"
)

// maxDepth bounds nesting, so that a slice or map that contains itself is an error and not a stack overflow.
const maxDepth = 200

// A writer encodes data. It keeps the logical times apart from the rest, which is the data's shape.
type writer struct {
	times, shape []byte
	unordered    bool // the data holds a map of two or more entries
	wroteText    bool
	depth        int
}

func (w *writer) reset() {
	w.times = w.times[:0]
	w.shape = w.shape[:0]
	w.unordered = false
	w.wroteText = false
	w.depth = 0
}

// value puts together what has been written, unless that would make a copy of the likely Value.
func (w *writer) value(likely Value) Value {
	word := uint64(len(w.times)/timeBytes) << countShift
	if w.unordered {
		word |= unorderedFlag
	}
	var room [binary.MaxVarintLen64]byte
	header := binary.AppendUvarint(room[:0], word)
	start := len(header)
	end := start + len(w.times)
	size := end + len(w.shape)
	if len(likely) == size && likely[:start] == Value(header) && likely[start:end] == Value(w.times) && likely[end:] == Value(w.shape) {
		return likely
	}
	whole := make([]byte, size)
	copy(whole, header)
	copy(whole[start:], w.times)
	copy(whole[end:], w.shape)
	return borrow(whole)
}

func (w *writer) number(n uint64) { w.shape = binary.AppendUvarint(w.shape, n) }
func (w *writer) time(t int64)    { w.times = binary.BigEndian.AppendUint64(w.times, uint64(t)) }

func (w *writer) descend() {
	w.depth++
	if w.depth > maxDepth {
		panic(Unsupported(fmt.Sprintf("a value nests more than %d deep or contains itself: use flatter data", maxDepth)))
	}
}

func (w *writer) write(c *Codec, data unsafe.Pointer) { w.writeEach(c, data, 1) }

// writeEach encodes items that lie one after another.
func (w *writer) writeEach(c *Codec, first unsafe.Pointer, count int) {
	for item := range uintptr(count) {
		for i := range c.parts {
			p := &c.parts[i]
			at := unsafe.Add(first, item*c.size+p.offset)
			switch p.kind {
			case bits8:
				w.number(uint64(*(*uint8)(at)))
			case bits16:
				w.number(uint64(*(*uint16)(at)))
			case bits32:
				w.number(uint64(*(*uint32)(at)))
			case bits64:
				w.number(*(*uint64)(at))
			case nodePart:
				w.number(uint64(*(*uint)(at)))
			case ticksPart:
				w.time(*(*int64)(at))
			case stampPart:
				w.writeStamp(*(*int64)(at))
			case setPart:
				w.writeSet((*Bits)(at))
			case stringPart:
				w.writeString(*(*string)(at))
			case arrayPart:
				w.writeEach(p.item, at, p.typ.Len())
			case slicePart:
				w.writeSlice(p, (*sliceHeader)(at))
			case mapPart:
				w.writeMap(p, reflect.NewAt(p.typ, at).Elem())
			case interfacePart:
				w.writeHeld(p, reflect.NewAt(p.typ, at).Elem().Elem())
			}
		}
	}
}

func (w *writer) writeStamp(stamp int64) {
	if stamp == 0 {
		w.shape = append(w.shape, 0)
		return
	}
	w.shape = append(w.shape, 1)
	w.time(stamp - 1)
}

func (w *writer) writeSet(set *Bits) {
	for _, word := range set {
		w.number(word)
	}
}

func (w *writer) writeString(text string) {
	w.number(uint64(len(text)))
	w.shape = append(w.shape, text...)
	w.wroteText = true
}

func (w *writer) writeSlice(p *part, slice *sliceHeader) {
	w.number(uint64(slice.length))
	w.descend()
	w.writeEach(p.item, slice.first, slice.length)
	w.depth--
}

func (w *writer) writeMap(p *part, data reflect.Value) {
	type entry struct {
		key  []byte // A time cannot be a map key, so the encoding of a key has no times.
		item unsafe.Pointer
	}
	var entries []entry
	w.descend()
	for key, item := range data.Seq2() {
		keyWriter := writer{depth: w.depth}
		keyWriter.write(p.key, addressOfCopy(key))
		w.wroteText = w.wroteText || keyWriter.wroteText
		entries = append(entries, entry{keyWriter.shape, addressOfCopy(item)})
	}
	slices.SortFunc(entries, func(a, b entry) int { return bytes.Compare(a.key, b.key) })
	w.unordered = w.unordered || len(entries) > 1
	w.number(uint64(len(entries)))
	for _, e := range entries {
		w.shape = append(w.shape, e.key...)
		w.write(p.item, e.item)
	}
	w.depth--
}

// writeHeld encodes what an interface holds.
func (w *writer) writeHeld(p *part, held reflect.Value) {
	if !held.IsValid() {
		w.number(0)
		return
	}
	codec, err := CodecOf(held.Type())
	if err != nil {
		panic(Unsupported(fmt.Sprintf("in %s, %v", p.path, err)))
	}
	w.number(tagOf(codec))
	w.descend()
	w.write(codec, addressOfCopy(held))
	w.depth--
}

func addressOfCopy(v reflect.Value) unsafe.Pointer {
	made := reflect.New(v.Type())
	made.Elem().Set(v)
	return made.UnsafePointer()
}

var codecOfTag sync.Map

// tagOf numbers the types found inside interfaces. The number comes from the type's name, so that the order of Values
// does not depend on which type was met first. Types that share a name take the next free number.
func tagOf(c *Codec) uint64 {
	const namesakeBits = 10
	known := c.tag.Load()
	if known != 0 {
		return known
	}
	name := fnv.New32a()
	_, _ = name.Write([]byte(c.typ.PkgPath() + " " + c.typ.String()))
	for tag := uint64(name.Sum32())<<namesakeBits + 1; ; tag++ {
		owner, _ := codecOfTag.LoadOrStore(tag, c)
		if owner.(*Codec).typ == c.typ {
			c.tag.Store(tag)
			return tag
		}
	}
}
