package evidence

import (
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

func TestAcceptingTakesItsShareWhateverTheTies(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		scores := rapid.SliceOfN(rapid.SampledFrom([]float64{-1, 0, 0.5, 3}), 1, 30).Draw(t, "scores")
		w := rapid.SliceOfN(rapid.Float64Range(0.1, 5), len(scores), len(scores)).Draw(t, "w")
		accepted := thresholds(scores, w, []float64{0.7})[0].approved(scores, w)
		if math.Abs(floats.Sum(accepted)/floats.Sum(w)-0.7) > 1e-9 {
			t.Fatalf("accepted %v", accepted)
		}
		for i := range scores {
			for j := range scores {
				if scores[i] <= scores[j] && accepted[i]/w[i] < accepted[j]/w[j]-1e-9 {
					t.Fatalf("row %d is accepted before row %d", j, i)
				}
			}
		}
	})
}

func TestOnlyGradesWithAPlainOrderAreSorted(t *testing.T) {
	for given, want := range map[string]string{
		"B1 A10 A2 A1": "A1 A2 A10 B1", "D A B": "A B D", "R10 R9": "R9 R10", "10 9": "9 10",
		"H L M": "", "AAA AA B": "", "high low": "", "A A+ B": "", "A B 1": "",
	} {
		grades := strings.Fields(given)
		if sorted := sortGrades(grades); sorted != (want != "") || sorted && strings.Join(grades, " ") != want {
			t.Errorf("%s gave %v and %v", given, sorted, grades)
		}
	}
}

// Of 200 entities that start low, every fourth is high six months on. Fifty more start high and leave.
func TestMigrationFollowsEntitiesThatStay(t *testing.T) {
	in := Input{Card: &model.Scorecard{Grades: []spec.Grade{{Name: "low", Below: 0.1}, {Name: "high"}}}}
	add := func(entity int32, month table.Month, pd float64) {
		in.Entities = append(in.Entities, entity)
		in.Months = append(in.Months, month)
		in.Scores = append(in.Scores, metrics.Logit(pd))
	}
	for entity := range int32(200) {
		add(entity, 100, 0.05)
		add(entity, 106, []float64{0.2, 0.05, 0.05, 0.05}[entity%4])
		add(200+entity%50, table.Month(entity/50*20), 0.2)
	}
	in.W = slices.Repeat([]float64{1}, len(in.Scores))
	want := &record.Migration{From: []string{"low"}, To: []string{"low", "high"}, Rows: []int{200}, Shares: [][]float64{{0.75, 0.25}}, Months: 6}
	if got := MigrationOverTime(in); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestNoRowsGiveNoPairedTest(t *testing.T) {
	for _, binary := range []bool{true, false} {
		if found, err := Paired(Input{Binary: binary}, nil); err == nil {
			t.Errorf("with binary %v, got %+v", binary, found)
		}
	}
}
