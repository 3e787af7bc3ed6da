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
	if !useAVX2 || len(rows) < 4 {
		return portableParseShort(out, data, ends, rows, mark)
	}
	// The assembly takes cells in fours, so the last four may overlap the others.
	last := len(rows) - 4
	marks := markWord(mark)
	out = out[:len(rows)]
	all = parseShortAVX2(&out[0], &data[0], &ends[0], &rows[0], len(rows)&^3, marks)
	return parseShortAVX2(&out[last], &data[0], &ends[0], &rows[last], 4, marks) && all
}
