//go:build !purego

package formats

import (
	"slices"

	"golang.org/x/sys/cpu"
)

var useAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2

//go:noescape
func findEndsAVX2(ends *int32, data *byte, from, to int, delimiter byte) int

//go:noescape
func parseShortAVX2(out *float64, data *byte, ends, rows *int32, count int, marks uint64) (all bool)

func appendEnds(ends []int32, data []byte, from, to int, delimiter byte) []int32 {
	if !useAVX2 {
		return portableAppendEnds(ends, data, from, to, delimiter)
	}
	// Every byte may be an end, and up to 16 more are written than found.
	count := len(ends)
	ends = slices.Grow(ends, to-from+16)[:count+1]
	return ends[:count+findEndsAVX2(&ends[count], &data[0], from, to, delimiter)]
}

func parseShort(out []float64, data []byte, ends, rows []int32, mark byte) (all bool) {
	fours := len(rows) &^ 3
	if !useAVX2 || fours == 0 {
		return portableParseShort(out, data, ends, rows, mark)
	}
	all = portableParseShort(out[fours:], data, ends, rows[fours:], mark)
	return parseShortAVX2(&out[0], &data[0], &ends[0], &rows[0], fours, markWord(mark)) && all
}
