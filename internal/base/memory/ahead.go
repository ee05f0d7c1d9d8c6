package memory

import "unsafe"

// Ahead calls work for one stretch of a list after another. The list names items of an array, each of which is so many
// elements long, and Ahead fetches them a little before work needs them. To ask for them all at once would be slower,
// because a processor drops the requests that it has no room for.
func Ahead[T any](array []T, length int, items []uint32, work func(from, to int)) {
	const stretch, lead = 16, 32
	base, size, count := unsafe.Pointer(unsafe.SliceData(array)), uintptr(length)*unsafe.Sizeof(array[0]), len(items)
	prefetchAll(base, items[:min(lead, count)], size)
	for from := 0; from < count; from += stretch {
		if from+lead < count {
			prefetchAll(base, items[from+lead:min(from+lead+stretch, count)], size)
		}
		work(from, min(from+stretch, count))
	}
}
