// Package notice holds the remarks that reading a file or running an experiment
// makes to its user, such as a column that was left out.
package notice

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ballast-risk/ballast/internal/engine/words"
)

// Notice is one remark. Programs read its Code, and people its Message.
type Notice struct {
	Code    string `json:"code"`
	Column  string `json:"column"` // empty unless it is about one column
	Message string `json:"message"`
}

// String puts the column before the message.
func (n Notice) String() string {
	if n.Column == "" {
		return n.Message
	}
	return fmt.Sprintf("Column %q: %s", n.Column, n.Message)
}

// List is notices in the order in which they were found.
type List []Notice

// Add appends a notice.
func (l *List) Add(code, column, format string, args ...any) {
	*l = append(*l, Notice{Code: code, Column: column, Message: fmt.Sprintf(format, args...)})
}

// maxOfOneKind is how many notices of one kind are listed before they would crowd out the others.
const maxOfOneKind = 8

// AddEach appends notices of one kind. If there are many it appends a summary
// instead, whose format takes the list of their columns.
func (l *List) AddEach(each List, summary string) {
	if len(each) <= maxOfOneKind {
		*l = append(*l, each...)
		return
	}
	var columns []string
	for _, n := range each {
		columns = append(columns, n.Column)
	}
	l.Add(each[0].Code, "", summary, words.List(slices.Compact(columns)))
}

// Indented returns the messages as lines to follow an error, which they often explain.
func (l List) Indented() string {
	var text strings.Builder
	for _, n := range l {
		text.WriteString("\n  " + n.Message)
	}
	return text.String()
}
