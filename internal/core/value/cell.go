package value

import (
	"reflect"
	"unsafe"
)

// A Cell is room for one piece of data, with the scratch space that it takes to encode and decode it.
type Cell struct {
	// Data points to the data: it is a *T, for the codec's type T.
	Data any

	codec   *Codec
	address unsafe.Pointer
	reader  reader
	writer  writer
}

// Cell returns a cell with any data in it. To release it afterwards saves making a new one.
func (c *Codec) Cell() *Cell {
	cell, ok := c.cells.Get().(*Cell)
	if ok {
		return cell
	}
	data := reflect.New(c.typ)
	return &Cell{Data: data.Interface(), codec: c, address: data.UnsafePointer()}
}

// Release gives the cell back. Copies of its data stay valid.
func (cell *Cell) Release() { cell.codec.cells.Put(cell) }

// Decode fills the cell with a copy of the encoded data that shares nothing with any other. Its empty slices are nil,
// and its maps are ready to write.
func (cell *Cell) Decode(v Value) {
	start, end, _ := v.header()
	cell.reader.start(v[start:end], v[end:])
	cell.reader.read(cell.codec, cell.address)
}

// Encode returns the canonical form of the cell's data. Nil and empty slices and maps are one value. If the result is
// the one that the caller thinks likely, no memory is taken for it.
func (cell *Cell) Encode(likely Value) Value { return cell.encodeAt(cell.address, likely) }

// EncodeOther is Encode for data outside the cell, to which it is given a *T.
func (cell *Cell) EncodeOther(data any, likely Value) Value {
	if reflect.TypeOf(data) != reflect.TypeOf(cell.Data) {
		panic("value: the data is not of the codec's type")
	}
	return cell.encodeAt(reflect.ValueOf(data).UnsafePointer(), likely)
}

func (cell *Cell) encodeAt(address unsafe.Pointer, likely Value) Value {
	cell.writer.reset()
	cell.writer.write(cell.codec, address)
	return cell.writer.value(likely)
}

// Detach replaces the cell's data by what Decode would make of its encoding.
func (cell *Cell) Detach() { cell.detachAt(cell.address) }

func (cell *Cell) detachAt(address unsafe.Pointer) {
	if !cell.codec.shares {
		return
	}
	if cell.codec.sharesOnlyFlatSlices() {
		cell.copySlicesAt(address)
		return
	}
	cell.writer.reset()
	cell.writer.write(cell.codec, address)
	times, shape := borrow(cell.writer.times), borrow(cell.writer.shape)
	if cell.writer.wroteText {
		shape = Value(cell.writer.shape) // A decoded string stays in the bytes that it was read from.
	}
	cell.reader.start(times, shape)
	cell.reader.read(cell.codec, address)
}

func (cell *Cell) copySlicesAt(address unsafe.Pointer) {
	for i := range cell.codec.parts {
		p := &cell.codec.parts[i]
		if p.kind == slicePart {
			cell.reader.copySlice(p, (*sliceHeader)(unsafe.Add(address, p.offset)))
		}
	}
}

// borrow returns bytes as a Value, which is valid until they change.
func borrow(data []byte) Value { return Value(unsafe.String(unsafe.SliceData(data), len(data))) }

// Detach is [Cell.Detach] for the data behind a pointer. It panics if that cannot be encoded.
func Detach(pointer any) {
	data := reflect.ValueOf(pointer)
	codec, err := CodecOf(data.Type().Elem())
	if err != nil {
		panic(err)
	}
	if codec.shares {
		cell := codec.Cell()
		cell.detachAt(data.UnsafePointer())
		cell.Release()
	}
}

// Copy returns data as Decode would give it back. It panics if T cannot be encoded.
func Copy[T any](data T) T {
	Detach(&data)
	return data
}

// Decode returns a copy of the encoded data, which is addressable.
func (c *Codec) Decode(v Value) reflect.Value {
	start, end, _ := v.header()
	var r reader
	r.start(v[start:end], v[end:])
	return r.readNew(c)
}

// A Renamer gives the new id of a node. InSet says that the id is a member of Bits, and not a value of NodeIDType.
type Renamer func(id int, inSet bool) int

// Rename returns v with each node id replaced, wherever its type shows it to be one.
func (c *Codec) Rename(v Value, rename Renamer) Value {
	cell := c.Cell()
	cell.reader.rename = rename
	cell.Decode(v)
	cell.reader.rename = nil
	renamed := cell.Encode(v)
	cell.Release()
	return renamed
}
