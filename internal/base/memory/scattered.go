package memory

import "unsafe"

// Scattered makes a slice on the Go heap whose items will be read in no order. Such reads miss the TLB unless a large
// slice lies in huge pages.
func Scattered[T any](length int) []T {
	items := make([]T, length)
	if length == 0 {
		return items
	}
	bytes := unsafe.Slice((*byte)(unsafe.Pointer(&items[0])), uintptr(length)*unsafe.Sizeof(items[0]))
	start := int(-uintptr(unsafe.Pointer(&items[0])) % hugePage)
	whole := (len(bytes) - start) / hugePage * hugePage
	if whole > 0 {
		adviseHugePages(bytes[start : start+whole])
	}
	return items
}
