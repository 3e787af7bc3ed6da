package model

import (
	"fmt"
	"io"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/nearest"
)

// Export writes the model as "sql", "pmml" or a "scorecard" table.
func (m *Model) Export(w io.Writer, format string) error {
	if format != "scorecard" && len(m.Derived) > 0 {
		return fmt.Errorf("a model with derived columns cannot be exported as %.40q", format)
	}
	switch format {
	case "sql":
		return m.writeSQL(w)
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
func (m *Model) contributions(p *Predictor) []branch {
	return m.branches(p, p.Contribution)
}

// binNumbers spells out the number of a predictor's bin, which trees split on.
func (m *Model) binNumbers(p *Predictor) []branch {
	return m.branches(p, func(in features.Input) float64 { return float64(in.Bin) })
}

// branches lists a predictor's cases with their results. The first whose test
// holds decides, and the last has no test.
func (m *Model) branches(p *Predictor, result func(features.Input) float64) []branch {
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
		if c.Test == features.IsBlank {
			for _, blank := range m.columns[p.input].blanks {
				tested = append(tested, branch{Case: blank, constant: b.constant})
			}
		}
	}
	return append(tested, otherwise)
}
