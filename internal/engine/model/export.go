package model

import (
	"fmt"
	"io"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/nearest"
)

// Export writes the model as "sql", "pmml" or a "scorecard" table.
func (m *Model) Export(w io.Writer, format string) error {
	return m.ExportWith(w, format, SQLOptions{})
}

// ExportWith is Export with the choices that only SQL has.
func (m *Model) ExportWith(w io.Writer, format string, o SQLOptions) error {
	if err := o.CheckFormat(format); err != nil {
		return err
	}
	switch format {
	case "sql":
		return m.writeSQL(w, o)
	case "pmml":
		return m.writePMML(w)
	case "scorecard":
		return m.writeScorecard(w)
	}
	closest := nearest.Name(format, []string{"sql", "pmml", "scorecard"})
	return fmt.Errorf("format %.40q is not sql, pmml or scorecard; did you mean %q?", format, closest)
}

// branch is a case with what it gives in an export: constant, plus slope times
// the clipped number if the case is continuous.
type branch struct {
	features.Case
	constant, slope float64
}

// contributions spells out what a predictor adds to the linear score.
func (p *Predictor) contributions() []branch {
	return p.branches(p.Contribution)
}

// binNumbers spells out the number of a predictor's bin, which trees split on.
func (p *Predictor) binNumbers() []branch {
	return p.branches(func(in features.Input) float64 { return float64(in.Bin) })
}

// branches lists a predictor's cases with their results. The first whose test
// holds decides, and the last has no test.
func (p *Predictor) branches(result func(features.Input) float64) []branch {
	cases := p.Cases()
	last := cases[len(cases)-1]
	otherwise := branch{Case: last, constant: result(last.Input)}
	if last.Continuous {
		otherwise.slope = p.Coefficient
	}
	var tested []branch
	for _, c := range cases[:len(cases)-1] {
		b := branch{Case: c, constant: result(c.Input)}
		if c.Test == features.IsAmong && b.constant == otherwise.constant {
			continue // these levels would get the same by falling through
		}
		tested = append(tested, b)
	}
	return append(tested, otherwise)
}
