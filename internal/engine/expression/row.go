package expression

import (
	"math"
	"slices"
)

// Value is one cell: text, or else a number or a count of days. A blank has no text, and its number is NaN.
type Value struct {
	Number float64
	Text   string
}

// Scratch is the storage that evaluating a row needs. Its zero value is ready, and it may be used again.
type Scratch struct {
	values []float64 // by step
	texts  []string  // by code
}

// Columns lists the columns that the program reads, in the order in which EvaluateRow numbers them.
func (p *Program) Columns() (names []string) {
	for _, s := range p.steps {
		if s.op == columnOp {
			names = append(names, s.text)
		}
	}
	return names
}

// EvaluateRow is Evaluate for one row, such as a client's record, and takes far less to set up.
func (p *Program) EvaluateRow(scratch *Scratch, cell func(column int) Value) Value {
	scratch.values = slices.Grow(scratch.values[:0], len(p.steps))
	scratch.texts = scratch.texts[:0]
	values := scratch.values[:len(p.steps)]
	column := 0
	for i := range p.steps {
		s := &p.steps[i]
		x := values[s.from[0]]
		switch {
		case kernels[s.op] != nil:
			kernels[s.op](values[i:i+1], values[s.from[0]:], values[s.from[1]:], values[s.from[2]:])
		case s.op == columnOp:
			values[i] = scratch.encode(s.kind, cell(column))
			column++
		case s.isBlank():
			values[i] = blank
		case s.op == constantOp:
			values[i] = scratch.encode(s.kind, Value{s.number, s.text})
		case math.IsNaN(x):
			values[i] = blank
		case s.numbers != nil:
			values[i] = truth(slices.Contains(s.numbers, x))
		default:
			values[i] = scratch.encode(s.kind, s.ofText(scratch.texts[int(x)]))
		}
	}
	result := values[len(values)-1]
	if p.root().kind == textKind && !math.IsNaN(result) {
		return Value{Text: scratch.texts[int(result)]}
	}
	return Value{Number: result}
}

// encode gives equal text one code, so that the kernels can compare it.
func (s *Scratch) encode(k kind, v Value) float64 {
	switch {
	case k != textKind:
		return v.Number
	case v.Text == "":
		return blank
	}
	code := slices.Index(s.texts, v.Text)
	if code < 0 {
		code = len(s.texts)
		s.texts = append(s.texts, v.Text)
	}
	return float64(code)
}
