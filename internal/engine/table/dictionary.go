package table

import "strings"

// Dictionary numbers distinct strings in order of arrival. Its zero value is ready.
type Dictionary struct {
	Levels []string
	codes  map[string]int32
}

// Code returns the index of s in Levels, adding it if new, or -1 if s is empty.
// It keeps a copy of s, never s itself.
func (d *Dictionary) Code(s string) int32 { return d.code(s, true) }

func (d *Dictionary) code(s string, borrowed bool) int32 {
	if s == "" {
		return -1
	}
	if code, ok := d.codes[s]; ok {
		return code
	}
	if d.codes == nil {
		d.codes = map[string]int32{}
	}
	if borrowed {
		s = strings.Clone(s)
	}
	code := int32(len(d.Levels))
	d.codes[s], d.Levels = code, append(d.Levels, s)
	return code
}

// Recode rewrites codes, which index levels, to index d.Levels.
func (d *Dictionary) Recode(codes []int32, levels []string) {
	to := make([]int32, 1+len(levels))
	to[0] = -1
	for i, level := range levels {
		to[1+i] = d.code(level, false)
	}
	for i, code := range codes {
		codes[i] = to[1+code]
	}
}
