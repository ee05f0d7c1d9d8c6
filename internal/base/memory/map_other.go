//go:build !linux || race

package memory

import "errors"

// Only Linux grows a mapping in place, so elsewhere arrays live on the Go heap.
// The race detector sees only the Go heap, so with it every array lies there.
const canMap = false

func remap([]byte, int) ([]byte, error) { return nil, errors.ErrUnsupported }

func unmap([]byte) {}

func adviseHugePages([]byte) {}
