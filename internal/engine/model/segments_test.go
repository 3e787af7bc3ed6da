package model_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// joined gives two values of a column a card each, and returns the model as read back from its file, with its parts.
func joined(by string, values [2]string, lines string, data *table.Table) (*model.Model, []model.Part) {
	column := must(data.Column(by))
	others := &table.Table{Columns: slices.DeleteFunc(slices.Clone(data.Columns), func(c *table.Column) bool { return c == column })}
	all := table.Sequence(data.Rows())
	var parts []model.Part
	for k, value := range values {
		rows := slices.DeleteFunc(slices.Clone(all), func(row int32) bool { return column.String(int(row)) != value })
		size := 0.3 * float64(1-2*k)
		parts = append(parts, model.Part{Name: value, Model: build(lines, others.Take(rows), float64(3*k-3), func(t features.Term) float64 { return size / t.SD })})
	}
	parts = append(parts, model.Part{Name: model.Others, Model: build(lines, data, -2, func(t features.Term) float64 { return 0.1 / t.SD })})
	s := must(spec.Parse(fmt.Appendf(nil, "name: test\n%s\nsegments: {by: %q}", lines, by)))
	m := must(model.Join(s, parts, data, all, slices.Repeat([]float64{1}, len(all))))
	return must(model.Parse(m.JSON())), parts
}

var awkwardSegments = map[string][2]string{kindName: {"O'Brien", "=1+1"}, "count": {"-999", "3"}}

const segmentLines = "outcome: {column: y}\ncolumns: {id: id}"

// segmented is a model of the table of awkward, without the rows that are meant to be unlike development.
func segmented(by string, data *table.Table) *model.Model {
	m, _ := joined(by, awkwardSegments[by], segmentLines, data.Take(table.Sequence(3000)))
	return m
}

func TestEachRowIsScoredByItsOwnCard(t *testing.T) {
	_, data := awkward(awkwardSpecs["linear"])
	sent := records(data)
	for by, values := range awkwardSegments {
		m, parts := joined(by, values, segmentLines, data.Take(table.Sequence(3000)))
		got := must(m.ScoreRecords(sent))
		etas := must(m.Predict(data, table.Sequence(data.Rows())))
		var file strings.Builder
		must(m.WriteScores(&file, data, false))
		lines := parseCSV(file.String())[1:]
		for row := range sent {
			value := must(data.Column(by)).String(row)
			k := slices.Index(values[:], value)
			if k < 0 {
				k = 2
			}
			want := must(parts[k].ScoreRecords(sent[row : row+1]))[0]
			near(t, "the prediction", got[row].Prediction, want.Prediction, 1e-12)
			near(t, "the score of a table's row", m.Scorecard.Score(etas[row]), *got[row].Score, 1e-9)
			if lines[row][1] != table.FormatNumber(got[row].Prediction) {
				t.Fatalf("the file has %v, want %v", lines[row], got[row].Prediction)
			}
			// The riskier card adds its segment as a reason, which may push out the weakest.
			own := slices.DeleteFunc(slices.Clone(got[row].Reasons), func(r model.Reason) bool { return k < 2 && r.Variable == by })
			if (len(own) < len(got[row].Reasons)) != (k == 1) || k != 1 && len(own) > len(want.Reasons) || !slices.Equal(own, want.Reasons[:len(own)]) {
				t.Fatalf("where %s is %q the reasons are %v, and its card's are %v", by, value, got[row].Reasons, want.Reasons)
			}
			warned := slices.ContainsFunc(got[row].Warnings, func(r model.Reason) bool { return r.Variable == by })
			if warned != (row >= 3000) {
				t.Fatalf("where %s is %q the warnings are %v", by, value, got[row].Warnings)
			}
		}
	}
}

// Long loans are a hundred times the size of short ones, which is no change of unit.
func TestABatchIsHeldAgainstEachRowsOwnCard(t *testing.T) {
	var terms, amounts, y []float64
	for i := range 400 {
		terms = append(terms, []float64{36, 60}[i%2])
		amounts = append(amounts, []float64{1, 100}[i%2]*float64(10+i%7))
		y = append(y, float64(i%3/2))
	}
	data := must(table.New(table.NewNumbers("term", terms), table.NewNumbers("amount", amounts), table.NewNumbers("y", y)))
	m, _ := joined("term", [2]string{"36", "60"}, "outcome: {column: y}", data)
	must(0, m.CheckBatch(data))
	must(0, m.CheckRecords(records(data)))
	data.Columns[0] = table.NewNumbers("term", slices.Repeat([]float64{48}, 400))
	if err := m.CheckBatch(data); err == nil || !strings.Contains(err.Error(), `"term" has a level that was not seen`) {
		t.Errorf("a batch of a new term gave %v", err)
	}
}
