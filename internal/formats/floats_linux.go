package formats

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// newFloats allocates a column and asks for huge pages under it. Faulting in
// small pages one by one would cost as much as parsing the numbers.
func newFloats(n int) []float64 {
	values := make([]float64, n)
	if size := n * 8; size >= 256<<10 {
		// This is only advice: the column works as well if it is declined.
		_ = unix.Madvise(unsafe.Slice((*byte)(unsafe.Pointer(&values[0])), size), unix.MADV_HUGEPAGE)
	}
	return values
}
