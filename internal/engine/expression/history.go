package expression

import (
	"fmt"
	"math"
	"slices"
)

// History is a call on an entity's own past, such as lag(balance, 1). One row cannot give its
// value, so an expression reads it as a column, which a run adds to the table and a client sends.
type History struct {
	Function string
	Column   string
	Months   int
}

// historyFunctions each take a column and a number of months.
var historyFunctions = []string{"lag", "max_last", "mean_last"}

const maxHistoryMonths = 120

// Name is the column that holds the call's values, such as balance_lag_1.
func (h History) Name() string { return fmt.Sprintf("%s_%s_%d", h.Column, h.Function, h.Months) }

// History lists the expression's calls on an entity's past, each once.
func (e *Expression) History() []History { return slices.Clone(e.history) }

// historyCall turns a call into the column of its values.
func (r *reader) historyCall(function string, at int, arguments []*term) *term {
	if len(arguments) != 2 || arguments[0].form != columnForm || arguments[1].form != numberForm {
		r.fail(at, "%s takes a column and a number of months, as in %[1]s(balance, 3)", function)
	}
	months := arguments[1].number
	if months < 1 || months > maxHistoryMonths || months != math.Floor(months) {
		r.fail(arguments[1].at, "the months must be a whole number from 1 to %d", maxHistoryMonths)
	}
	h := History{Function: function, Column: arguments[0].text, Months: int(months)}
	if !slices.Contains(r.history, h) {
		r.history = append(r.history, h)
	}
	return &term{form: columnForm, at: at, text: h.Name()}
}
