package gates

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/ballast-risk/ballast/internal/engine/evidence"
	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/words"
	"github.com/ballast-risk/ballast/internal/validation"
)

// Champion is the model to beat.
type Champion struct {
	Version  int
	Model    *model.Model
	Training Training
}

// Compare sets the model of a run against the champion.
func Compare(r *validation.Result, champion Champion) *Comparison {
	c := &Comparison{Version: champion.Version}
	c.Added, c.Removed, c.SignFlips = Changes(variables(champion.Model), variables(r.Model))
	var err error
	c.Test, err = test(r, champion)
	if err != nil {
		c.Untested = err.Error()
	}
	return c
}

// Changes names the variables that came in, went out and turned round.
func Changes(before, after []Variable) (added, removed, flipped []string) {
	added, removed, flipped = []string{}, []string{}, []string{}
	was := map[string]string{}
	for _, v := range before {
		was[v.Name] = v.Direction
	}
	for _, v := range after {
		switch direction, kept := was[v.Name]; {
		case !kept:
			added = append(added, v.Name)
		case direction != v.Direction && direction != model.ByBin && v.Direction != model.ByBin:
			flipped = append(flipped, v.Name)
		}
		delete(was, v.Name)
	}
	for _, v := range before {
		if _, gone := was[v.Name]; gone {
			removed = append(removed, v.Name)
		}
	}
	return added, removed, flipped
}

func test(r *validation.Result, champion Champion) (*Test, error) {
	if theirs := champion.Model.Outcome.Type; theirs != r.Model.Outcome.Type {
		return nil, fmt.Errorf("the champion's outcome is %s, and this model's is %s", theirs, r.Model.Outcome.Type)
	}
	// Scoring an absent input as blank would flatter the challenger.
	var absent []string
	names := r.Table.Names()
	for _, input := range champion.Model.PanelColumns() {
		if !slices.Contains(names, input.Name) {
			absent = append(absent, input.Name)
		}
	}
	if absent != nil {
		return nil, fmt.Errorf("the data lacks %s, which the champion needs", words.List(absent))
	}
	rows, y, w, err := sharedRows(r, champion.Training)
	if err != nil {
		return nil, err
	}
	withPast, err := champion.Model.WithPast(r.Table)
	if err != nil {
		return nil, err
	}
	ours := table.Gather(r.Scores.Model, rows)
	theirs, err := champion.Model.Predict(withPast, rows)
	if err != nil {
		return nil, err
	}
	fraction := r.Plan.Fraction()
	in := evidence.Input{Binary: r.Plan.Binary, Fraction: fraction, Scores: ours, Y: y, W: w, Entities: table.Gather(r.Plan.Entities, rows)}
	paired, err := evidence.Paired(in, metrics.Predictions(fraction, theirs))
	if err != nil {
		return nil, err
	}
	found := TestOf(paired)
	found.Period = period(r.Plan.Period(rows))
	if in.Binary {
		found.Cutoffs = cutoffs(w, ours, theirs)
		found.Migration = evidence.Migration(evidence.Rate(champion.Model.Scorecard, theirs), evidence.Rate(r.Model.Scorecard, ours), w)
	}
	return found, nil
}

// sharedRows returns the rows of the holdout that the champion has not seen either.
func sharedRows(r *validation.Result, champion Training) (rows []int32, y, w []float64, err error) {
	unseen, err := champion.unseen(r.Table)
	if err != nil {
		return nil, nil, nil, err
	}
	held := r.Plan.Holdout
	rows = slices.DeleteFunc(slices.Clone(held), func(row int32) bool { return !unseen(row) })
	switch {
	case len(held) == 0:
		err = errors.New("there is no holdout")
	case len(rows) == 0:
		err = errors.New("the champion may have been trained on every row of the holdout")
	}
	return rows, table.Gather(r.Plan.Y, rows), table.Gather(r.Plan.W, rows), err
}

// cutoffs fixes a PD at which the champion approves each share, and applies it to both models.
func cutoffs(w, challenger, champion []float64) (found []Cutoff) {
	order := metrics.Order(champion)
	sorted, weights := table.Gather(champion, order), table.Gather(w, order)
	for _, share := range evidence.AcceptedShares {
		cut := stat.Quantile(share, stat.Empirical, sorted, weights)
		// Halfway to the next score, so that rows tied at the cut do not all turn on a rounding.
		next := sort.SearchFloat64s(sorted, math.Nextafter(cut, math.Inf(1)))
		if next < len(sorted) {
			cut = (cut + sorted[next]) / 2
		} else {
			cut += 0.1 // every row is approved, by a margin of a tenth of the odds
		}
		found = append(found, Cutoff{PD: metrics.Logistic(cut), Champion: shareUpTo(cut, champion, w), Challenger: shareUpTo(cut, challenger, w)})
	}
	return found
}

func shareUpTo(cut float64, scores, w []float64) float64 {
	approved := 0.0
	for i, score := range scores {
		if score <= cut {
			approved += w[i]
		}
	}
	return approved / floats.Sum(w)
}
