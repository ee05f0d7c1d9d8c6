package memory

import (
	"slices"
	"unsafe"
)

// Word is an element of an Array. It holds no pointer.
type Word interface{ ~uint32 | ~uint64 | ~int32 }

// An Array is a growable slice that is charged to a Budget. It must be freed.
type Array[T Word] struct {
	Data    []T
	mapping []byte // that Data lies in, unless it is on the Go heap
}

// Grow makes Data at least n long. It keeps the contents, and the new part is zero.
func (a *Array[T]) Grow(budget Budget, n int) error {
	if n <= len(a.Data) {
		return nil
	}
	size := int(unsafe.Sizeof(T(0)))
	if a.mapping != nil || canMap && n*size >= smallestMapping {
		return a.growMapping(budget, n, size)
	}
	if n*size >= smallestMapping {
		if err := budget.Reserve(int64(n * size)); err != nil {
			return err
		}
	}
	a.Data = append(make([]T, 0, n), a.Data...)[:n]
	return nil
}

const (
	smallestMapping = 1 << 20
	hugePage        = 2 << 20
)

func wholePages(bytes int) int { return (bytes + hugePage - 1) / hugePage * hugePage }

func (a *Array[T]) growMapping(budget Budget, n, size int) error {
	bytes := wholePages(n * size)
	if extra := int64(bytes - len(a.mapping)); extra > 0 {
		if err := budget.Reserve(extra); err != nil {
			return err
		}
		mapping, err := remap(a.mapping, bytes)
		if err != nil {
			return ErrFull
		}
		if a.mapping == nil {
			copy(unsafe.Slice((*T)(unsafe.Pointer(&mapping[0])), n), a.Data)
		}
		mapped.Add(extra)
		a.mapping = mapping
	}
	a.Data = unsafe.Slice((*T)(unsafe.Pointer(&a.mapping[0])), n)
	return nil
}

// Shrink makes Data n long, and gives back the whole pages beyond that.
func (a *Array[T]) Shrink(n int) {
	size := int(unsafe.Sizeof(T(0)))
	if bytes := wholePages(max(1, n*size)); bytes < len(a.mapping) {
		if mapping, err := remap(a.mapping, bytes); err == nil {
			mapped.Add(int64(bytes - len(a.mapping)))
			a.mapping, a.Data = mapping, unsafe.Slice((*T)(unsafe.Pointer(&mapping[0])), min(len(a.Data), bytes/size))
		}
	}
	clear(a.Data[n:]) // Grow promises zeros.
	a.Data = a.Data[:n]
	if a.mapping == nil {
		a.Data = slices.Clone(a.Data)
	}
}

// Free empties the array.
func (a *Array[T]) Free() {
	if a.mapping != nil {
		mapped.Add(-int64(len(a.mapping)))
		unmap(a.mapping)
	}
	*a = Array[T]{}
}

// A Stack is an Array that grows as it is pushed on.
type Stack struct {
	Array[uint32]
	Len int
}

// Push adds items on top.
func (s *Stack) Push(budget Budget, items ...uint32) error {
	if need := s.Len + len(items); need > len(s.Data) {
		if err := s.Grow(budget, need+need/2+64); err != nil {
			return err
		}
	}
	s.Len += copy(s.Data[s.Len:], items)
	return nil
}

// Pop removes the top item.
func (s *Stack) Pop() uint32 {
	s.Len--
	return s.Data[s.Len]
}
