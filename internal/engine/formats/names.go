package formats

import (
	"cmp"
	"fmt"
	"strings"
)

// nameColumns makes the names distinct, with the help of group names above them.
func (l *layout) nameColumns(width int, groups []string) {
	names, above := make([]string, width), make([]string, width)
	copy(names, l.header)
	copy(above, groups)
	uses := map[string]int{}
	for _, name := range names {
		uses[name]++
	}
	l.unnamed = make([]bool, width)
	group := ""
	for j, name := range names {
		switch group = strings.ToValidUTF8(cmp.Or(above[j], group), ""); {
		case name == "" && above[j] == "":
			name, l.unnamed[j] = fmt.Sprintf("column_%d", j+1), true
		case name == "" || uses[name] > 1:
			name = group + " " + name
		}
		// A name may be wrapped over lines.
		names[j] = strings.Join(strings.Fields(name), " ")
	}
	l.setNames(names)
}

// setNames numbers any name that repeats an earlier one.
func (g *grid) setNames(names []string) {
	taken, last := map[string]bool{}, map[string]int{}
	for _, name := range names {
		taken[name] = true
	}
	for j, name := range names {
		if last[name]++; last[name] == 1 {
			continue
		}
		for taken[fmt.Sprintf("%s_%d", name, last[name])] {
			last[name]++
		}
		names[j] = fmt.Sprintf("%s_%d", name, last[name])
		taken[names[j]] = true
		g.note("renamed", "Column %d repeats the name %s, so it is called %s.", j+1, quote(name), quote(names[j]))
	}
	g.names = names
}
