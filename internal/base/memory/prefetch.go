//go:build amd64 || arm64

package memory

import "unsafe"

// prefetchAll starts to bring base+item*size into the cache, for each item. Unlike a read, that holds up nothing while it
// waits, and no address is wrong for it.
//
//go:noescape
func prefetchAll(base unsafe.Pointer, items []uint32, size uintptr)
