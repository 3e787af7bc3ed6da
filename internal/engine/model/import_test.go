package model_test

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/formats"
	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/engine/reading"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/testkit"
)

// imported returns a table's model, as read back from its file, and its notices.
func imported(text string, missing ...string) (*model.Model, string, error) {
	points, _, err := formats.Read(context.Background(), strings.NewReader(text), model.PointsTableOptions(reading.Options{}))
	if err != nil {
		return nil, "", err
	}
	m, notes, err := model.FromPoints(points, model.Import{Name: "card", Outcome: "y", Scaling: spec.DefaultScorecard(), Missing: missing})
	if err != nil {
		return nil, "", err
	}
	return must(model.Parse(m.JSON())), fmt.Sprint(notes), nil
}

func TestAnExportedTableImportsWithEqualScores(t *testing.T) {
	specs := map[string]string{
		"grouped": "outcome: {column: y}\nfeatures: {encoding: steps, rules: {count: {special: [-999, [2, 3]], missing_with: 0}}}",
	}
	for _, name := range []string{"woe", "steps", "linear", "clipped"} {
		specs[name] = awkwardSpecs[name]
	}
	for name, lines := range specs {
		original, data := awkward(lines)
		m, _, err := imported(export(original, "scorecard"), original.Read.Missing...)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		again, _, err := imported(export(m, "scorecard"), original.Read.Missing...)
		testkit.Equal(t, name+": error", err, nil)
		want := must(original.ScoreRecords(records(data)))
		for _, m := range []*model.Model{m, again} {
			testkit.Equal(t, name+": whole points", m.Scorecard.Round, original.Scorecard.Round)
			testkit.Equal(t, name+": the batch", m.CheckBatch(data), nil)
			for row, got := range must(m.ScoreRecords(records(data))) {
				near(t, name+": score", *got.Score, *want[row].Score, 1e-11*max(1, math.Abs(*got.Score)))
				near(t, name+": prediction", got.Prediction, want[row].Prediction, 1e-12)
				sameVariable := func(a, b model.Reason) bool { return a.Variable == b.Variable }
				if name != "linear" && name != "clipped" && !slices.EqualFunc(got.Reasons, want[row].Reasons, sameVariable) {
					t.Fatalf("%s: the reasons are %v, want %v", name, got.Reasons, want[row].Reasons)
				}
			}
		}
	}
}

func TestAnyLevelsSurviveTheRoundTrip(t *testing.T) {
	pieces := []string{"a", "b", " | ", "|", `"`, "'", "=", "-", ", ", "(missing)", "(Missing)", "(other)", "Other", "[1, 2)", "1", "-Jan", " with ", `\`, "北"}
	level := rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 3), func(parts []string) string { return reading.Clean(strings.Join(parts, "")) })
	rapid.Check(t, func(r *rapid.T) {
		levels := rapid.SliceOfNDistinct(level.Filter(func(s string) bool { return s != "" }), 2, 6, rapid.ID).Draw(r, "levels")
		var column []string
		var y []float64
		for i := range 600 {
			k := i % len(levels)
			column = append(column, levels[k])
			y = append(y, float64(min(1, i/len(levels)%(2+k/2*3))))
		}
		data := must(table.New(table.NewStrings("kind", column), table.NewNumbers("y", y)))
		encoding := rapid.SampledFrom([]string{"woe", "linear"}).Draw(r, "encoding")
		original := build("outcome: {column: y}\nfeatures: {include: [kind], encoding: "+encoding+"}", data, -2,
			func(term features.Term) float64 { return 0.3 * float64(2+term.Bin) })
		m, _, err := imported(export(original, "scorecard"))
		if err != nil {
			r.Fatal(err)
		}
		rows := table.Sequence(len(levels))
		want := must(original.Predict(data, rows))
		for i, got := range must(m.Predict(data, rows)) {
			if math.Abs(got-want[i]) > 1e-12 {
				r.Fatalf("%q scores %v, want %v, from\n%s", levels[i], got, want[i], export(original, "scorecard"))
			}
		}
	})
}

// typedCard is as a person would keep it in a spreadsheet, saved where the delimiter is a semicolon.
const typedCard = "\ufeffApplication card;;;\r\n;;;\r\nVariable;Bin;Points;Comment\r\nBase;;500;\r\n" +
	"age;≥ 40;30;\r\n;<25;-10;young\r\n;\"[25; 40)\";10;\r\n" +
	"late;<= 0;40;\r\n;(0, 2];5;\r\n;> 2 | Missing;-35;\r\n;-1;12;no file\r\n" +
	"home;OWN | MORTGAGE;15;\r\n;RENT;0;\r\n;Other;-5;\r\n" +
	"staff;TRUE;8;\r\n;FALSE;0;\r\n"

// The scores are added up by hand.
var typedScores = map[string]float64{
	`{"age": 24.9, "late": 0, "home": "OWN", "staff": true}`:       500 - 10 + 40 + 15 + 8,
	`{"age": 25, "late": 0.001, "home": "RENT", "staff": "false"}`: 500 + 10 + 5,
	`{"age": 40, "late": 2, "home": "boat", "staff": false}`:       500 + 30 + 5 - 5,
	`{"age": 39, "late": 2.001, "home": "Other", "staff": false}`:  500 + 10 - 35 - 5,
	`{"age": 99, "late": -1, "home": "MORTGAGE", "staff": false}`:  500 + 30 + 12 + 15,
	`{"age": null, "late": null, "home": null, "staff": null}`:     500 - 10 - 35 - 5,
}

func TestATypedTableScoresAsItReads(t *testing.T) {
	m, notes, err := imported(typedCard)
	if err != nil {
		t.Fatal(err)
	}
	for record, want := range typedScores {
		got := must(m.ScoreRecords(decode("[" + record + "]")))[0]
		testkit.Equal(t, record, *got.Score, want)
		near(t, record, got.Prediction, 1/(1+50*math.Pow(2, (want-600)/20)), 1e-12)
	}
	for _, want := range []string{"Comment", "a blank gets its fewest points, -10", `"Other" is that level, and also takes a level that it does not list`} {
		if !strings.Contains(notes, want) {
			t.Errorf("the notices lack %q: %s", want, notes)
		}
	}
	got := must(m.ScoreRecords(decode(`[{"age": 20, "late": null, "home": "OWN", "staff": true}]`)))[0]
	testkit.Equal(t, "reasons and warnings", fmt.Sprint(got.Reasons, got.Warnings), "[{late late is blank} {age age is low}] []")

	hill, _, err := imported("variable,bin,points\n(base),,0\nx,< 0,0\nx,0,99\nx,\"(0, 5]\",70.5\nx,> 5,1\n")
	testkit.Equal(t, "error", err, nil)
	results := must(hill.ScoreRecords(decode(`[{"x": 0}, {"x": 6}]`)))
	near(t, "a value between two ranges", *results[0].Score, 99, 1e-9)
	testkit.Equal(t, "reason", results[1].Reasons[0].Text, "x is over 5")
}

func TestALinearVariablesReasonIsMeasuredFromItsMean(t *testing.T) {
	original := small()
	m, notes, err := imported(export(original, "scorecard"))
	testkit.Equal(t, "error", err, nil)
	near(t, "the average of income, which had no blanks", m.Predictors[1].Average, original.Predictors[1].Average, 1e-12)
	testkit.Equal(t, "a notice of dti alone", strings.Contains(notes, "dti") && !strings.Contains(notes, "income"), true)
}

func TestAFaultyTableIsRefusedWithItsCause(t *testing.T) {
	const head = "variable;bin;points;points_per_unit\n(base);;500;\n"
	for text, want := range map[string]string{
		"variable;bin;points\nx;a;1\nx;b;2\n":                "no base",
		"variable;bin;score\n(base);;1\nx;b;2\n":             "needs the columns variable, bin and points",
		"variable;bin;points;segment\n(base);;1;\nx;b;2;A\n": "has segments",
		head + "Intercept;;3;\n":                             "2 base rows",
		head + "x;< 10;1;\nx;>= 12;2;\n":                     "no bin holds the numbers in [10, 12)",
		head + "x;< 10;1;\nx;> 10;2;\n":                      "no bin holds the numbers in [10, 10]",
		head + "x;<= 25;1;\nx;[26, inf);2;\n":                "no bin holds the numbers in (25, 26)",
		head + "x;[0, 10);1;\nx;>= 10;2;\n":                  "no bin holds the numbers in (-inf, 0)",
		head + "x;< 10;1;\nx;[10, 20];2;\n":                  "no bin holds the numbers in (20, inf)",
		head + "x;<= 10;1;\nx;>= 10;2;\n":                    `it overlaps "<= 10"`,
		head + "x;< 10;1;\nx;< 20;2;\nx;>= 20;3;\n":          `it overlaps "< 10"`,
		head + "x;(-inf, inf);1;\nx;5;1;\nx;5.0;2;":          "listed twice",
		head + "x;< 1;1;\nx;[9, 1);1;\n":                     "holds no number",
		head + "x;a | b;1;\nx;b;2;\n":                        `both list "b"`,
		head + "x;a;1;\nx;(other);1;\nx;(unseen);2;":         "both take a level",
		head + "x;18-25;1;\nx;26+;2;\n":                      "which ends it includes",
		head + "x;< 1,000;1;\nx;>= 1,000;2;\n":               "plain numbers",
		head + "x;< 18;1;\nx;18 to 25;2;\n":                  "each bin must be a range",
		head + "x;0;1;\nx;02-Jan;2;\nx;(other);0;\n":         "this is a date",
		head + "x;a;1;\nx;b;;\n":                             `variable "x", bin "b": it has no points`,
		head + "x;a;1;\nx;;2;\n":                             "the bin is empty",
		head + "x;a;1;\nx;#NAME?;2;\n":                       "the bin is empty",
		head + ";a;1;\n":                                     "names no variable",
		head + "x;a;1;\nx;b;ten;\n":                          `"ten" is not a number`,
		head + "x;a;1e300;\n":                                "must be within",
		head + "x;(missing);1;\n":                            "no other bin",
		head + "x;< 1;1;2\nx;>= 1;1;\n":                      "can have points_per_unit",
		head + "x;(-inf, inf);0;2\n":                         "needs a bin (missing)",
	} {
		if _, _, err := imported(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

// importedCase has ranges that include their upper end, at 0 and elsewhere, for the exports to get right.
func importedCase() exportCase {
	m, _, err := imported("variable;bin;points\n(base);;500\ncount;<= 0;40\ncount;(0, 2];5\ncount;> 2;-35\n")
	must(0, err)
	sent := decode(`[{"count": -1}, {"count": 0}, {"count": 1}, {"count": 2}, {"count": 3}, {"count": null}]`)
	return exportCase{m, sent, must(m.ScoreRecords(sent))}
}
