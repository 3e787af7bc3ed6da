package validation

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

const externalSpec = `
outcome: {column: bad, known_after_months: 2}
columns: {time: month, id: id, audit: [region]}
validation: {holdout_months: 6}`

func externalTable(rows ...string) string {
	return fmt.Sprintf("external: {table: %q}", "variable,bin,points,points_per_unit\n(base),,530,\n"+strings.Join(rows, "\n"))
}

// withVendor adds the true risk of usualLoans as a probability, as points, and on a scale of its own. A tenth has no score.
func withVendor() *table.Table {
	data := usualLoans()
	x1, x2 := columnOf(data, "x1").Floats(), columnOf(data, "x2").Floats()
	var pd, points, own []float64
	for row := range x1 {
		eta := -1.5 + x1[row] - x2[row]/2
		if row%10 == 0 {
			eta = math.NaN()
		}
		pd = append(pd, metrics.Logistic(eta))
		points = append(points, 600-20*math.Log2(50)-20*eta/math.Ln2)
		own = append(own, 700-50*eta)
	}
	data.Columns = append(data.Columns, numbers("vendor pd", pd...), numbers("points", points...), numbers("own", own...))
	return data
}

func TestAnImportedTableKeepsItsPointsAndGainsItsEvidence(t *testing.T) {
	data := usualLoans()
	level := columnOf(data, "purpose").Levels()[0]
	rows := []string{"x1,< 0,20,", "x1,>= 0,-20,", "x1,(missing),0,", `x2,"(-inf, inf)",0,14`, "x2,(missing),-3,",
		"purpose," + level + " | Boat,5,", "purpose,(other) | (missing),0,"}
	r := run(t, data, externalSpec, externalTable(rows...))
	columns := r.Table.ByName()
	for row, eta := range r.Scores.Model {
		want := 530 - math.Copysign(20, columns["x1"].Float(row)) + 14*columns["x2"].Float(row)
		if columns["purpose"].String(row) == level {
			want += 5
		}
		if got := r.Model.Scorecard.Score(eta); math.Abs(got-want) > 1e-9 {
			t.Fatalf("row %d has %v points, and the table gives %v", row, got, want)
		}
	}
	if blank, _ := r.Model.Points(r.Model.InCard("", "x2"), 1); math.Abs(blank+3) > 1e-9 {
		t.Errorf("a blank has %v points", blank)
	}
	if card := r.Model.InCard("", "purpose"); card.Bins[0].Rows == 0 || card.Weight() != float64(r.Final.TrainRows) {
		t.Errorf("the bins are not counted: %+v", card.Bins)
	}
	if r.Holdout.AUCInterval.Low < 0.5 || !slices.Equal(r.Selected.Variables, []string{"x1", "x2", "purpose"}) {
		t.Errorf("got %v with an AUC of %v", r.Selected.Variables, r.Holdout.AUC)
	}
	wantNotice(t, r.Notices, features.CodeAbsentLevel, "Boat")
	wantNotice(t, r.Findings, "external", "built elsewhere")
	if _, err := model.Parse(r.Model.JSON()); err != nil {
		t.Error(err)
	}

	other := run(t, loans(2, 18, 300, -1.5, 1), externalSpec, externalTable(slices.Concat(rows[3:], rows[:3])...))
	rows[0] = "x1,< 0,21,"
	edited := run(t, data, externalSpec, externalTable(rows...))
	if other.ExternalSHA256 != r.ExternalSHA256 || edited.ExternalSHA256 == r.ExternalSHA256 {
		t.Error("the hash must follow the points, and neither the data nor the layout")
	}
}

func TestAVendorsScoreGivesItsTrueRiskOnEachScale(t *testing.T) {
	data := withVendor()
	// The fitted line has the sampling error of some 3,000 rows.
	for entry, tolerance := range map[string]float64{
		"{column: vendor pd, scale: probability}": 1e-9, "{column: points, scale: points}": 1e-9, "{column: own}": 0.1,
	} {
		r := run(t, data, externalSpec, "external: "+entry)
		truth := columnOf(r.Table, "vendor pd")
		var bads, blanks float64
		for _, row := range r.Plan.Final.Train {
			if truth.Missing(int(row)) {
				bads += r.Plan.Y[row]
				blanks++
			}
		}
		for row, eta := range r.Scores.Model {
			want := truth.Float(row)
			if truth.Missing(row) {
				want = bads / blanks
			}
			if got := metrics.Logistic(eta); math.Abs(got-want) > tolerance {
				t.Fatalf("%s: row %d is predicted at %v, want %v", entry, row, got, want)
			}
		}
		resolved, _ := json.Marshal(r.Spec)
		again, err := spec.Parse(resolved)
		if err != nil || again.External != r.Spec.External {
			t.Errorf("%s does not parse again: %v", resolved, err)
		}
	}
}

func TestAnExternalModelMeetsTheChecksOfAFittedOne(t *testing.T) {
	data := withVendor()
	bad := columnOf(data, "bad").Floats()
	set(data, "x5", func(row int) float64 { return bad[row] })
	wantNotice(t, run(t, data, externalSpec, externalTable("x5,< 1,20,", "x5,>= 1,0,")).Notices, features.CodeLeak, "x5")

	for lines, want := range map[string]string{
		externalTable("region,(other),0,"):                                    "another role",
		externalTable("bad,< 1,9,", "bad,>= 1,0,"):                            "another role",
		externalTable("x9,< 1,9,", "x9,>= 1,0,"):                              `"x9"`,
		externalTable("x1,a,9,"):                                              "read.types",
		externalTable("x1,< 1,9,"):                                            "has a gap",
		externalTable():                                                       "only a base",
		"external: {table: card.csv}":                                         "--spec",
		"external: {column: purpose}":                                         "must be a number",
		"external: {column: own, scale: probability}":                         "does not suit",
		"external: {}":                                                        "needs either",
		"external: {column: own}\ngrid: {method: lasso}":                      "not fitted here",
		"external: {column: own}\nfeatures: {exclude: [x1]}":                  "not fitted here",
		"external: {column: own}\nfeatures: {rules: {own: {sign: negative}}}": "not fitted here",
	} {
		s, err := spec.Parse([]byte("name: pd" + externalSpec + "\n" + lines))
		if err == nil {
			_, err = Run(t.Context(), s, data, Options{})
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", lines, err, want)
		}
	}
}
