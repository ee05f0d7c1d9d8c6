package pairs

import (
	"encoding/binary"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/turnstile-mc/turnstile/internal/core/value"
)

// A cutter writes down a node's variables without what names a third node. It calls the lower of the two nodes 0 and
// the higher 1, so that all pairs share one search.
//
// A cut only has to be the same for the same variables, whatever their times. What it drops can lose a proof, and can
// never make a false one. So it may guess which slices have a slot for each node.
type cutter struct {
	nodes int
	pair  [2]int // the lower first
	cutText
}

// cutText is a cut state. As in a value.Value, the times stand apart from the rest.
type cutText struct {
	shape []byte
	times []int64
	// ids counts the node ids that were met, and strangers those among them of a third node.
	ids, strangers int
}

var (
	ticksType = reflect.TypeFor[value.Ticks]()
	stampType = reflect.TypeFor[value.Stamp]()
	bitsType  = reflect.TypeFor[value.Bits]()
)

func (c *cutter) number(n uint64) { c.shape = binary.AppendUvarint(c.shape, n) }

func (c *cutter) flag(set bool) { c.shape = appendFlag(c.shape, set) }

func (c *cutter) text(s string) {
	c.number(uint64(len(s)))
	c.shape = append(c.shape, s...)
}

func (c *cutter) write(v reflect.Value) {
	switch v.Type() {
	case ticksType:
		c.times = append(c.times, v.Int())
	case stampType:
		c.flag(v.Int() != 0)
		if v.Int() != 0 {
			c.times = append(c.times, v.Int()-1)
		}
	case bitsType:
		for _, node := range c.pair {
			c.number(v.Index(node/64).Uint() >> (node % 64) & 1)
		}
	case value.NodeIDType:
		c.writeID(int(v.Int()))
	default:
		c.writeByKind(v)
	}
}

func (c *cutter) writeID(id int) {
	const stranger, nobody = 2, 3
	c.ids++
	switch side := slices.Index(c.pair[:], id); {
	case side >= 0:
		c.number(uint64(side))
	case id >= 0 && id < c.nodes:
		c.strangers++
		c.number(stranger)
	default:
		c.number(nobody)
	}
}

func (c *cutter) writeByKind(v reflect.Value) {
	switch kind := v.Kind(); {
	case kind == reflect.Struct:
		for i := range v.NumField() {
			if field := v.Field(i); field.Type().Size() > 0 {
				c.write(field)
			}
		}
	case kind == reflect.Slice, kind == reflect.Array:
		c.writeList(v)
	case kind == reflect.Map:
		c.writeMap(v)
	case kind == reflect.Interface:
		c.flag(!v.IsNil())
		if !v.IsNil() {
			c.text(v.Elem().Type().String())
			c.write(v.Elem())
		}
	case kind == reflect.Bool:
		c.flag(v.Bool())
	case v.CanInt():
		c.number(uint64(v.Int()))
	case v.CanUint():
		c.number(v.Uint())
	case kind == reflect.String:
		c.text(v.String())
	default:
		c.text(fmt.Sprint(v))
	}
}

// writeList drops the elements that name a third node. If none names any node and there is one for each, it takes them
// for slots, and keeps the two of the pair.
func (c *cutter) writeList(list reflect.Value) {
	begun := c.cutText
	for i := range list.Len() {
		c.writeUnlessStranger(list.Index(i))
	}
	hasSlots := list.Len() == c.nodes || list.Kind() == reflect.Array && list.Len() > c.nodes
	if hasSlots && c.ids == begun.ids {
		c.cutText = begun
		for _, node := range c.pair {
			c.writeUnlessStranger(list.Index(node))
		}
	}
	c.flag(false)
}

// writeUnlessStranger writes an element of a list, and takes it back if it turns out to name a third node.
func (c *cutter) writeUnlessStranger(element reflect.Value) {
	begun := c.cutText
	c.flag(true)
	c.write(element)
	if c.strangers > begun.strangers {
		begun.ids = c.ids
		c.cutText = begun
	}
}

// writeMap drops the entries that name a third node in their key, and writes the others in the order of their cut keys.
// Where two keys have one cut, it drops both, since nothing would fix their order.
func (c *cutter) writeMap(v reflect.Value) {
	items := map[string][]reflect.Value{}
	for key, item := range v.Seq2() {
		keyCutter := cutter{nodes: c.nodes, pair: c.pair}
		keyCutter.write(key)
		if keyCutter.strangers == 0 {
			items[string(keyCutter.shape)] = append(items[string(keyCutter.shape)], item)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(items)) {
		if len(items[key]) == 1 {
			c.flag(true)
			c.text(key)
			c.write(items[key][0])
		}
	}
	c.flag(false)
}
