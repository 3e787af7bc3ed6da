package solver

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

func entryOf(settings string) spec.Entry {
	return must(spec.Parse([]byte("name: test\noutcome: {column: y}\ngrid: [{" + settings + "}]"))).Grid[0]
}

// Expected values: b -= 0.01 x (x b - y), by hand.
func TestPlainSGDSteps(t *testing.T) {
	s := newSchedule(entryOf("method: unpenalized, solver: sgd, learning_rate: 0.01, rate_schedule: constant"), 5, 1, nil)
	l := s.newLearner(penalty{{lower: math.Inf(-1), upper: math.Inf(1)}}, []float64{0.1})
	var got []float64
	for _, row := range [][2]float64{{3, 0}, {5, 1}, {2, 0}, {4, 1}, {1, 0}} {
		l.Gradient[0] = row[0] * (row[0]*l.b[0] - row[1])
		l.step()
		got = append(got, l.b[0])
	}
	expect(t, got, []float64{0.0910, 0.11825, 0.1135, 0.1354, 0.1340}, 5e-5, 0)
}

func TestStochasticDefaultsComeWithinHalfAPercent(t *testing.T) {
	for file, skip := range map[string][]string{
		"lending_club.csv": {"bad", "loan_id", "issue_d", "addr_state", "grade", "sub_grade", "int_rate", "installment", "earliest_cr_line"},
		"taiwan.csv":       {"default payment next month", "ID", "SEX"},
	} {
		data := readPublic(t, file)
		columns := slices.DeleteFunc(slices.Clone(data.Columns), func(c *table.Column) bool { return slices.Contains(skip, c.Name) })
		p := newFixture(t, Logistic{}, floatsOf(data, skip[0]), nil, columns...).whole()
		// AdamW's L2 is decoupled, so only its lasso fits have this optimum.
		candidates := []Candidate{net(1, 0.02), net(1, 0.003), net(1, 1e-4), net(0.5, 0.01), net(0, 0.001), net(0, 1)}
		best := fitBy(t, spec.Entry{}, p, candidates...)
		for _, settings := range []string{"solver: sgd", "solver: momentum", "solver: adagrad", "solver: rmsprop", "solver: adam", "solver: adamw",
			"preset: cold_start", "preset: iterating", "preset: mature"} {
			for c, fit := range fitBy(t, entryOf("method: lasso, "+settings), p, candidates...) {
				gap := objective(p, candidates[c], fit)/objective(p, candidates[c], best[c]) - 1
				if fit.Status != Stopped || !(gap < 0.005) && (settings != "solver: adamw" || candidates[c].L2 < 1) {
					t.Errorf("%s, %s, candidate %d: %s, %.3f%% above the optimum", file, settings, c, fit.Status, 100*gap)
				}
				if c == 0 && fit.Variables > best[c].Variables+2 {
					t.Errorf("%s, %s: %d variables where the optimum has %d", file, settings, fit.Variables, best[c].Variables)
				}
			}
		}
	}
}

func TestStochasticSettings(t *testing.T) {
	p := plainBook(t, rand.New(rand.NewPCG(1, 9)), "", Logistic{}, 600, 5).whole()
	train := func(settings string, seed uint64) Fit {
		return must(New(entryOf("method: lasso, "+settings), p.loss, seed).Fit(t.Context(), p, []Candidate{net(1, 0.001)}))[0]
	}
	if !reflect.DeepEqual(train("solver: adam", 1).all(), train("solver: adam", 1).all()) || reflect.DeepEqual(train("solver: adam", 1).all(), train("solver: adam", 2).all()) {
		t.Error("the seed, and only the seed, should decide the batches")
	}
	optimum := fitBy(t, spec.Entry{}, p, net(1, 0.001))[0].TrainLoss
	for _, settings := range []string{"solver: sgd, batch_size: 1", "solver: adam, batch_size: 1", "solver: momentum, batch_size: 100000, rate_schedule: constant"} {
		expect(t, []float64{train(settings, 1).TrainLoss}, []float64{optimum}, 0, 0.01)
	}
	if trace := train("solver: adam, epochs: 5000, early_stopping: 3", 1).Trace; trace[len(trace)-1].Step > 1000 {
		t.Errorf("early stopping let it run for %d epochs", trace[len(trace)-1].Step)
	}
	numeric := plainBook(t, rand.New(rand.NewPCG(1, 9)), "", Squared{}, 600, 5).whole()
	if fit := fitBy(t, entryOf("method: lasso, solver: sgd, learning_rate: 50"), numeric, net(1, 0.001))[0]; fit.Status != Diverged {
		t.Errorf("a wild rate ended as %s", fit.Status)
	}
}

func TestFoldsFittedSideBySideEqualThoseFittedInTurn(t *testing.T) {
	for _, loss := range []Loss{Logistic{}, Squared{}} {
		f, candidates := plainBook(t, rand.New(rand.NewPCG(1, 9)), "", loss, 2000, 20), []Candidate{net(0, 0.1), net(0, 0.001)}
		for _, settings := range []string{"method: ridge, solver: adam", "method: rls", "method: ridge, solver: cd"} {
			s, rows := New(entryOf(settings), loss, 1), table.Sequence(2000)
			together := must(FitAhead(t.Context(), s, f.problems(rows[:1000], rows[:1500], rows), candidates))
			for k, p := range f.problems(rows[:1000], rows[:1500], rows)[:Ahead] {
				// As text, since traces hold NaN.
				if fmt.Sprint(together[k]) != fmt.Sprint(must(s.Fit(t.Context(), p, candidates))) {
					t.Errorf("%s, %T: fold %d differs", settings, loss, k)
				}
			}
		}
	}
}

func TestEverySolverStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	p := plainBook(t, rand.New(rand.NewPCG(1, 9)), "", Logistic{}, 600, 5).whole()
	for _, e := range append(deterministic, entryOf("method: lasso, solver: adam"), entryOf("method: rls"), entryOf("method: l1_minus_l2"), entryOf("method: best_subset, size: 2")) {
		if _, err := New(e, p.loss, 1).Fit(ctx, p, []Candidate{net(1, 0.01)}); !errors.Is(err, context.Canceled) {
			t.Errorf("%s by %s: got %v", e.Method, e.Solver, err)
		}
	}
}
