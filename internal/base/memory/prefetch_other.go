//go:build !amd64 && !arm64

package memory

import "unsafe"

// prefetchAll is only a hint, which this processor does without.
func prefetchAll(unsafe.Pointer, []uint32, uintptr) {}
