package features

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/ballast-risk/ballast/internal/engine/classing"
	"github.com/ballast-risk/ballast/internal/engine/expression"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// An interaction is a derived column of 0 and 1 that a fit makes itself. So it is
// scored, exported and monitored as any other derived column is.

// interactions holds those that any fold has made, by name. A name determines its values.
type interactions struct{ sync.Map }

// source returns a predictor, or an interaction that some fold has made. It is nil for any other name.
func (e *Encoder) source(name string) *source {
	if s := e.byName[name]; s != nil {
		return s
	}
	if s, made := e.interactions.Load(name); made {
		return s.(*source)
	}
	return nil
}

// interaction evaluates a definition once, however many folds choose it. It returns nil if the table does not suit it.
func (e *Encoder) interaction(d expression.Definition) *source {
	for {
		s := e.source(d.Name)
		if s == nil && e.columns[d.Name] == nil {
			break
		}
		if s != nil && s.formula == d.Expression {
			return s
		}
		d.Name += "'"
	}
	parsed, err := expression.Parse(d.Expression)
	if err != nil {
		return nil
	}
	for _, name := range parsed.Columns() {
		if s := e.byName[name]; s == nil || s.excluded != nil {
			return nil
		}
	}
	column, err := parsed.Evaluate(d.Name, e.table)
	if err != nil {
		return nil
	}
	s := &source{column: column, encoding: Steps, formula: d.Expression, numbers: column.Floats()[:len(e.w)]}
	s.rule = spec.Rule{Sign: 1, Penalty: 1, Classing: spec.Classing{Cuts: []float64{1}}}
	e.interactions.Store(d.Name, s)
	return s
}

// fitInteraction makes the variable and the term of an interaction.
func (e *Encoder) fitInteraction(d expression.Definition, train *training) *fitted {
	s := e.interaction(d)
	if s == nil { // as when a list of levels passes an expression's limits
		return nil
	}
	f := e.fitOne(s, train)
	if f.dropped != nil {
		return nil
	}
	f.countBins(train, e.binary)
	f.addSteps(classing.Classing{Ranges: [][]int{{0}, {1}}, Signs: []int{1}}, train.unit)
	return f
}

// defineInteraction writes an interaction of variables that are still in their fine classes.
func defineInteraction(x classing.Interaction, offered []*fitted) expression.Definition {
	join := " and "
	if x.Either {
		join = " or "
	}
	firstName, first := offered[x.Sides[0].Variable].condition(x.Sides[0].Classes)
	secondName, second := offered[x.Sides[1].Variable].condition(x.Sides[1].Classes)
	return expression.Definition{Name: firstName + join + secondName, Expression: first + join + second}
}

// condition says that a variable is in some of its fine classes: in words, and as an expression that is never blank.
func (f *fitted) condition(classes []int) (name, formula string) {
	v := &f.variable
	column := expression.QuoteName(v.Name)
	if v.Type == table.Text {
		var levels, quoted []string
		for _, class := range slices.Sorted(slices.Values(classes)) {
			levels = append(levels, f.fine.Names[class]...)
		}
		if classes[0] >= f.fine.Ordered {
			slices.Sort(levels)
		}
		for _, level := range levels {
			quoted = append(quoted, expression.QuoteText(level))
		}
		name = fmt.Sprintf("%s in [%s]", v.Name, strings.Join(levels, ", "))
		formula = fmt.Sprintf("%s in [%s]", column, strings.Join(quoted, ", "))
	} else {
		operator, cut := " < ", slices.Max(classes)
		if first := slices.Min(classes); first > 0 {
			operator, cut = " >= ", first-1
		}
		name = v.Name + operator + table.FormatNumber(v.Cuts[cut])
		formula = column + operator + expression.QuoteNumber(v.Cuts[cut])
		for _, x := range v.Special {
			formula += fmt.Sprintf(" and %s != %s", column, expression.QuoteNumber(x))
		}
	}
	blanksAreIn := slices.Contains(classes, f.leaders(v)[v.Missing()])
	return name, fmt.Sprintf("coalesce(%s, %t)", formula, blanksAreIn)
}
