package solver

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/table"
)

// Expected values: b -= 0.01 x (x b - y), by hand.
func TestPlainSGDSteps(t *testing.T) {
	s := sgd("sgd").SGD
	s.LearningRate = 0.01
	s.Schedule = ConstantRate
	state := newSGDPlan(s, 5, 1, nil).newState(penalty{{lower: math.Inf(-1), upper: math.Inf(1)}}, []float64{0.1})
	var got []float64
	for _, row := range [][2]float64{{3, 0}, {5, 1}, {2, 0}, {4, 1}, {1, 0}} {
		state.Gradient[0] = row[0] * (row[0]*state.b[0] - row[1])
		state.step()
		got = append(got, state.b[0])
	}
	expect(t, got, []float64{0.0910, 0.11825, 0.1135, 0.1354, 0.1340}, 5e-5, 0)
}

func TestStochasticDefaultsComeWithinHalfAPercent(t *testing.T) {
	all := []Settings{
		sgd("sgd"), sgd("momentum"), sgd("adagrad"), sgd("rmsprop"), sgd("adam"), sgd("adamw"),
		sgd("momentum").with(func(s *SGDSettings) { s.Schedule = CyclicRate }),
	}
	for file, skip := range map[string][]string{
		"lending_club.csv": {"bad", "loan_id", "issue_d", "addr_state", "grade", "sub_grade",
			"int_rate", "installment", "earliest_cr_line"},
		"taiwan.csv": {"default payment next month", "ID", "SEX"},
	} {
		data := readPublic(t, file)
		columns := slices.Clone(data.Columns)
		columns = slices.DeleteFunc(columns, func(c *table.Column) bool { return slices.Contains(skip, c.Name) })
		p := newFixture(t, logistic, floatsOf(data, skip[0]), nil, columns...).whole()
		candidates := []Candidate{net(1, 0.02), net(1, 0.003), net(1, 1e-4), net(0.5, 0.01), net(0, 0.001), net(0, 1)}
		best := fitBy(t, Settings{}, p, candidates...)
		for _, s := range all {
			name := fmt.Sprintf("%s, %s, schedule %d", file, s.SGD.Optimiser.Name, s.SGD.Schedule)
			for c, fit := range fitBy(t, s, p, candidates...) {
				gap := objective(p, candidates[c], fit)/objective(p, candidates[c], best[c]) - 1
				// AdamW's L2 is decoupled, so a strong one has another optimum.
				sameOptimum := !s.SGD.Optimiser.Decoupled || candidates[c].L2 < 1
				if fit.Status != Stopped || sameOptimum && !(gap < 0.005) {
					t.Errorf("%s, candidate %d: %s, %.3f%% above the optimum", name, c, fit.Status, 100*gap)
				}
				if c == 0 && fit.Variables > best[c].Variables+2 {
					t.Errorf("%s: %d variables where the optimum has %d", name, fit.Variables, best[c].Variables)
				}
			}
		}
	}
}

func TestStochasticSettings(t *testing.T) {
	p := plainBook(t, rand.New(rand.NewPCG(1, 9)), "", logistic, 600, 5).whole()
	train := func(s Settings) Fit { return fitBy(t, s, p, net(1, 0.001))[0] }
	adam := sgd("adam")
	reseeded := adam.with(func(s *SGDSettings) { s.Seed = 2 })
	if !slices.Equal(train(adam).all(), train(adam).all()) || slices.Equal(train(adam).all(), train(reseeded).all()) {
		t.Error("the seed, and only the seed, should decide the batches")
	}
	optimum := train(Settings{}).TrainLoss
	oneRow := func(s *SGDSettings) { s.BatchSize = 1 }
	allRows := func(s *SGDSettings) {
		s.BatchSize = 100000
		s.Schedule = ConstantRate
	}
	for _, s := range []Settings{sgd("sgd").with(oneRow), adam.with(oneRow), sgd("momentum").with(allRows)} {
		expect(t, []float64{train(s).TrainLoss}, []float64{optimum}, 0, 0.01)
	}
	trace := train(adam.with(func(s *SGDSettings) {
		s.Epochs = 5000
		s.Patience = 3
	})).Trace
	if trace[len(trace)-1].Step > 1000 {
		t.Errorf("early stopping let it run for %d epochs", trace[len(trace)-1].Step)
	}
	numeric := plainBook(t, rand.New(rand.NewPCG(1, 9)), "", squared, 600, 5).whole()
	fit := fitBy(t, sgd("sgd").with(func(s *SGDSettings) { s.LearningRate = 50 }), numeric, net(1, 0.001))[0]
	if fit.Status != Diverged {
		t.Errorf("a wild rate ended as %s", fit.Status)
	}
}

func TestFoldsFittedSideBySideEqualThoseFittedInTurn(t *testing.T) {
	candidates := []Candidate{net(0, 0.1), net(0, 0.001)}
	rows := table.Sequence(2000)
	for _, loss := range []Loss{logistic, squared} {
		f := plainBook(t, rand.New(rand.NewPCG(1, 9)), "", loss, 2000, 20)
		for _, settings := range []Settings{sgd("adam"), {Algorithm: RLS, Forgetting: 1}, {Algorithm: CoordinateDescent}} {
			s := newSolver(settings)
			together := must(s.FitNext(t.Context(), f.problems(rows[:1000], rows[:1500], rows), candidates))
			for k, p := range f.problems(rows[:1000], rows[:1500], rows)[:ConcurrentFolds] {
				// As text, since traces hold NaN.
				if fmt.Sprint(together[k]) != fmt.Sprint(must(s.Fit(t.Context(), p, candidates))) {
					t.Errorf("algorithm %d, %T: fold %d differs", settings.Algorithm, loss, k)
				}
			}
		}
	}
}

func TestEverySolverStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	p := plainBook(t, rand.New(rand.NewPCG(1, 9)), "", logistic, 600, 5).whole()
	others := []Settings{sgd("adam"), {Algorithm: RLS, Forgetting: 1}, l1MinusL2(NPG), {Algorithm: BestSubset, SubsetSize: 2}}
	for _, s := range slices.Concat(deterministic, others) {
		_, err := newSolver(s).Fit(ctx, p, []Candidate{net(1, 0.01)})
		if !errors.Is(err, context.Canceled) {
			t.Errorf("algorithm %d: got %v", s.Algorithm, err)
		}
	}
}
