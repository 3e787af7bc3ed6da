package model

import (
	"fmt"
	"io"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/nearest"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// Export writes the model as "sql", "pmml" or a "scorecard" table.
func (m *Model) Export(w io.Writer, format string) error {
	switch format {
	case "sql":
		return m.writeSQL(w)
	case "pmml":
		return m.writePMML(w)
	case "scorecard":
		return m.writeScorecard(w)
	}
	return fmt.Errorf("format %.40q is not sql, pmml or scorecard; did you mean %q?", format, nearest.Name(format, []string{"sql", "pmml", "scorecard"}))
}

// test is what a branch asks of a raw value.
type test int

const (
	isBlank test = iota
	isEqual
	isBelow
	isAmong
)

// branch gives the contribution of the values that pass its test and no earlier one.
type branch struct {
	test         test
	number       float64
	levels       []string
	contribution float64
}

// branches spells out a predictor for another language. A value that passes no
// test contributes rest, plus Coefficient times itself if the encoding is linear.
func (m *Model) branches(p *Predictor) (list []branch, rest float64) {
	blank := p.ofBin(p.Missing())
	list = []branch{{test: isBlank, contribution: blank}}
	if p.Type == table.Text {
		list = append(list, branch{test: isAmong, levels: slices.Concat([]string{""}, m.Read.Missing), contribution: blank})
		rest = p.ofBin(p.Unseen)
		for bin, b := range p.Bins {
			if len(b.Levels) > 0 && p.ofBin(bin) != rest {
				list = append(list, branch{test: isAmong, levels: b.Levels, contribution: p.ofBin(bin)})
			}
		}
		return list, rest
	}
	for _, x := range m.blankNumbers {
		list = append(list, branch{test: isEqual, number: x, contribution: blank})
	}
	for _, x := range p.Special {
		list = append(list, branch{test: isEqual, number: x, contribution: p.Contribution(p.Number(x))})
	}
	for bin, cut := range p.Cuts {
		list = append(list, branch{test: isBelow, number: cut, contribution: p.ofBin(bin)})
	}
	if p.Encoding == features.Linear {
		return list, p.Contribution(features.Input{})
	}
	return list, p.ofBin(len(p.Cuts))
}

// numbered returns a predictor that contributes the number of its bin. Exports
// find the bins with it, as they find a linear model's contributions.
func (p *Predictor) numbered() *Predictor {
	numbered := &Predictor{Variable: p.Variable}
	for bin := range p.Bins {
		numbered.Profile = append(numbered.Profile, float64(bin))
	}
	return numbered
}
