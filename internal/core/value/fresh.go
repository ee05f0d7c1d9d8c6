package value

import (
	"reflect"
	"runtime"
	"slices"
	"sync/atomic"
)

// bans counts the calls of BanFreshClocks that are under way. It spares all other ticks a look at their stack.
var bans atomic.Int32

// BanFreshClocks makes a call in which to tick a clock from 0 panics. If all the call's own times are later, only a fresh
// clock can do so, and that makes a constant.
//
//go:noinline
func BanFreshClocks(call func()) {
	bans.Add(1)
	defer bans.Add(-1)
	call()
}

// isUnderBan looks at the stack, since a clock does not know which call it belongs to.
func isUnderBan() bool {
	ban := reflect.ValueOf(BanFreshClocks).Pointer()
	var stack [256]uintptr
	depth := runtime.Callers(0, stack[:])
	return slices.ContainsFunc(stack[:depth], func(pc uintptr) bool { return runtime.FuncForPC(pc).Entry() == ban })
}
