//go:build !linux

package memory

// fromAddressSpace knows of no limit on this system.
func fromAddressSpace() (uint64, error) { return 0, nil }
