package memory

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// fromAddressSpace returns what is left under the limit that ulimit -v sets. The Go runtime takes much of that at the
// start, and never gives back the addresses of a heap that has shrunk, so a quarter of the rest is kept in hand.
func fromAddressSpace() (uint64, error) {
	var limit unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_AS, &limit); err != nil || limit.Cur == unix.RLIM_INFINITY {
		return 0, err
	}
	sizes, err := os.ReadFile("/proc/self/statm")
	if err != nil {
		return 0, err
	}
	var pages uint64
	_, err = fmt.Sscan(string(sizes), &pages)
	taken := min(limit.Cur, pages*uint64(os.Getpagesize()))
	return max(1, (limit.Cur-taken)/4*3), err
}
