package expression

import (
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/parallel"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

const (
	blockRows = 512      // so that the values of all steps stay in the processor's cache
	taskRows  = 64 << 10 // the unit of parallel work
)

// Evaluate computes a column from columns of the types that the program was compiled for.
func (p *Program) Evaluate(name string, columns map[string]*table.Column, rows int) *table.Column {
	e := evaluation{steps: p.steps, bound: make([]binding, len(p.steps))}
	for i, s := range p.steps {
		e.bound[i] = e.bind(s.node, columns)
	}
	values := make([]float64, rows)
	parallel.For((rows+taskRows-1)/taskRows, func(task int) {
		e.run(values, task*taskRows, min(rows, (task+1)*taskRows))
	})
	switch p.Type() {
	case table.Text:
		return e.textColumn(name, values)
	case table.Date:
		return table.NewDates(name, values)
	}
	return table.NewNumbers(name, values)
}

// evaluation is a program bound to its columns. All its text is coded in one dictionary, so that
// text is compared and chosen as numbers are, and a function of text runs once for each level.
type evaluation struct {
	steps      []step
	bound      []binding
	dictionary table.Dictionary
}

// binding is what a step needs besides its arguments.
type binding struct {
	constant float64
	floats   []float64 // of a column
	codes    []int32   // of a column of text
	byCode   []float64 // the result for each code of the column, or of the argument
}

func (e *evaluation) bind(n *node, columns map[string]*table.Column) binding {
	switch {
	case n.op == constantOp && n.text != "" && !n.isBlank():
		return binding{constant: e.code(n.text)}
	case n.op == constantOp:
		return binding{constant: n.number}
	case n.op == columnOp && n.kind == textKind:
		c := columns[n.text]
		return binding{codes: c.Codes(), byCode: tabulate(c.Levels(), e.code)}
	case n.op == columnOp:
		return binding{floats: columns[n.text].Floats()}
	case kernels[n.op] == nil && n.arguments[0].kind == textKind:
		return binding{byCode: tabulate(e.dictionary.Levels, func(level string) float64 { return e.ofLevel(n, level) })}
	}
	return binding{}
}

func tabulate(levels []string, f func(level string) float64) []float64 {
	results := make([]float64, len(levels))
	for i, level := range levels {
		results[i] = f(level)
	}
	return results
}

func (e *evaluation) code(level string) float64 {
	if level == "" {
		return blank
	}
	return float64(e.dictionary.Code(level))
}

func (e *evaluation) ofLevel(n *node, level string) float64 {
	v := n.ofText(level)
	if n.kind == textKind {
		return e.code(v.Text)
	}
	return v.Number
}

// run fills in the result's rows from first up to end, a block at a time.
func (e *evaluation) run(result []float64, first, end int) {
	size := min(blockRows, end-first)
	scratch := make([]float64, size*len(e.steps))
	values := make([][]float64, len(e.steps))
	for from := first; from < end; from += size {
		n := min(size, end-from)
		for i, s := range e.steps {
			b := &e.bound[i]
			out := scratch[i*size:][:n]
			x := values[s.from[0]]
			switch {
			case s.op == constantOp:
				if from == first {
					fill(out, b.constant)
				}
			case s.op == columnOp && s.kind == textKind:
				recode(out, b.codes[from:], b.byCode)
			case s.op == columnOp:
				out = b.floats[from:][:n]
			case kernels[s.op] != nil:
				kernels[s.op](out, x, values[s.from[1]], values[s.from[2]])
			case s.numbers != nil:
				unary(func(x float64) float64 { return truth(slices.Contains(s.numbers, x)) })(out, x, nil, nil)
			default:
				recode(out, x, b.byCode)
			}
			values[i] = out
		}
		copy(result[from:], values[len(values)-1])
	}
}

func fill(out []float64, x float64) {
	for i := range out {
		out[i] = x
	}
}

// recode looks up each code's result. A blank's code is -1 or NaN.
func recode[Code int32 | float64](out []float64, codes []Code, byCode []float64) {
	for i := range out {
		if codes[i] >= 0 {
			out[i] = byCode[int(codes[i])]
		} else {
			out[i] = blank
		}
	}
}

// textColumn keeps only the levels that the result has.
func (e *evaluation) textColumn(name string, values []float64) *table.Column {
	var levels []string
	kept := slices.Repeat([]int32{-1}, len(e.dictionary.Levels))
	codes := make([]int32, len(values))
	for row, value := range values {
		if math.IsNaN(value) {
			codes[row] = -1
			continue
		}
		code := int(value)
		if kept[code] < 0 {
			kept[code] = int32(len(levels))
			levels = append(levels, e.dictionary.Levels[code])
		}
		codes[row] = kept[code]
	}
	return table.NewText(name, codes, levels)
}
