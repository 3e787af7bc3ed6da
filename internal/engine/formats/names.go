package formats

import (
	"cmp"
	"fmt"
	"strings"
)

// nameColumns makes the names distinct, with the help of group names above them.
func (l *layout) nameColumns(width int, groups []string) {
	names := make([]string, width)
	copy(names, l.header)
	above := make([]string, width)
	copy(above, groups)
	uses := map[string]int{}
	for _, name := range names {
		uses[name]++
	}
	l.unnamed = make([]bool, width)
	group := ""
	for j, name := range names {
		group = strings.ToValidUTF8(cmp.Or(above[j], group), "")
		switch {
		case name == "" && above[j] == "":
			name = fmt.Sprintf("column_%d", j+1)
			l.unnamed[j] = true
		case name == "" || uses[name] > 1:
			name = group + " " + name
		}
		// A name may be wrapped over lines.
		names[j] = strings.Join(strings.Fields(name), " ")
	}
	l.setNames(names)
}

// setNames numbers any name that repeats an earlier one.
func (raw *rawTable) setNames(names []string) {
	taken := map[string]bool{}
	for _, name := range names {
		taken[name] = true
	}
	last := map[string]int{} // the latest number given to each name
	for j, name := range names {
		last[name]++
		if last[name] == 1 {
			continue
		}
		for taken[fmt.Sprintf("%s_%d", name, last[name])] {
			last[name]++
		}
		names[j] = fmt.Sprintf("%s_%d", name, last[name])
		taken[names[j]] = true
		raw.note("renamed", "Column %d repeats the name %s, so it is called %s.", j+1, quote(name), quote(names[j]))
	}
	raw.names = names
}
