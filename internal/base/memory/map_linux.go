//go:build !race

package memory

import "golang.org/x/sys/unix"

const canMap = true

// remap grows a mapping, or makes one, without copying.
func remap(old []byte, bytes int) ([]byte, error) {
	if old != nil {
		return unix.Mremap(old, bytes, unix.MREMAP_MAYMOVE)
	}
	mapping, err := unix.Mmap(-1, 0, bytes, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	if err == nil {
		adviseHugePages(mapping)
	}
	return mapping, err
}

// Random probes miss the TLB without huge pages. A kernel that has none is only slower.
func adviseHugePages(pages []byte) { _ = unix.Madvise(pages, unix.MADV_HUGEPAGE) }

func unmap(mapping []byte) { _ = unix.Munmap(mapping) } // it fails only for a slice that remap did not give
