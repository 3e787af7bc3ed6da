package formats

import (
	"github.com/ballast-risk/ballast/internal/engine/reading"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// Options decide what a file's own bytes leave open.
type Options = reading.Options

func earlierColumn(o Options, name string) *table.Column {
	if o.Earlier == nil {
		return nil
	}
	return o.Earlier(name)
}

// isWanted reports whether a column is declared or was there before.
func isWanted(o Options, name string) bool {
	_, declared := declaredType(o, name)
	return declared || earlierColumn(o, name) != nil
}

func wasWidened(o Options, name string) bool {
	earlier := earlierColumn(o, name)
	return earlier != nil && table.AreWidened(earlier.Floats())
}

// expects reports whether a column is declared to have a type or else had it before.
func expects(o Options, name string, t table.Type) bool {
	if declared, ok := declaredType(o, name); ok {
		return declared == t
	}
	earlier := earlierColumn(o, name)
	return earlier != nil && earlier.Type == t
}

// declaredType returns the type that was declared for a column, if any.
func declaredType(o Options, name string) (table.Type, bool) {
	t, ok := o.Types[name]
	if !ok {
		t, ok = o.Hints[name]
	}
	return t, ok
}
