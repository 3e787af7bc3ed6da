package expression

import (
	"fmt"
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/words"
)

// History is a call on an entity's own past, such as lag(balance, 1). One row cannot give its
// value, so an expression reads it as a column, which a run adds to the table and a client sends.
type History struct {
	Function string
	Column   string
	Months   int
}

// The functions of an entity's past. Each takes a column and a number of months.
const (
	Lag      = "lag"
	MaxLast  = "max_last"
	MeanLast = "mean_last"
)

var historyFunctions = []string{Lag, MaxLast, MeanLast}

const maxHistoryMonths = 120

// Name is the column that holds the call's values, such as balance_lag_1.
func (h History) Name() string { return fmt.Sprintf("%s_%s_%d", h.Column, h.Function, h.Months) }

// String writes the call as an expression does.
func (h History) String() string {
	return fmt.Sprintf("%s(%s, %d)", h.Function, QuoteName(h.Column), h.Months)
}

// Reach is how many months before a row's own the call reads.
func (h History) Reach() int {
	if h.Function == Lag {
		return h.Months
	}
	return h.Months - 1
}

// Describe tells a client what to send. The entity is the name of its column.
func (h History) Describe(entity string) string {
	months := words.Count(h.Months, "month")
	if h.Function == Lag {
		return fmt.Sprintf("%s: this %s's %s %s before, or blank if it has no row then", h, entity, h.Column, months)
	}
	summary := "mean"
	if h.Function == MaxLast {
		summary = "maximum"
	}
	return fmt.Sprintf("%s: the %s of this %s's %s over the last %s, this one included", h, summary, entity, h.Column, months)
}

// History lists the calls on an entity's past that the set makes, each once.
func (s Set) History() (calls []History) {
	for _, name := range s.names {
		for _, h := range s.byName[name].history {
			if !slices.Contains(calls, h) {
				calls = append(calls, h)
			}
		}
	}
	return calls
}

// WithOrigins is For, with the derived columns of which only the past is read too.
func (s Set) WithOrigins(names ...string) Set {
	return s.For(slices.Concat(names, s.Origins(names...))...)
}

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
