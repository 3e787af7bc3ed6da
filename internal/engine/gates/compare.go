package gates

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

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
	for _, input := range champion.Model.Inputs() {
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
	ours, ourErr := r.Model.Predict(r.Table, rows)
	theirs, theirErr := champion.Model.Predict(r.Table, rows)
	if err := errors.Join(ourErr, theirErr); err != nil {
		return nil, err
	}
	found, err := paired(r.Spec.Outcome.Binary(), table.Gather(r.Plan.Entities, rows), y, w, ours, theirs)
	if err == nil {
		found.Period = period(r.Plan.Period(rows))
	}
	return found, err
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

// paired tests two models' linear scores on the same rows.
func paired(binary bool, entities metrics.Clusters, y, w, challenger, champion []float64) (*Test, error) {
	found := &Test{Rows: len(y), Result: Level}
	var gain metrics.Estimate
	if binary {
		found.Metric, gain = "auc", entities.PairedAUC(y, w, challenger, champion)
		found.Challenger, found.Champion = metrics.DeLong(y, w, challenger).Value, metrics.DeLong(y, w, champion).Value
		found.Swaps = swaps(y, w, challenger, champion)
		found.Cutoffs = cutoffs(w, challenger, champion)
	} else {
		saved := make([]float64, len(y))
		for i := range y {
			saved[i] = (challenger[i] - champion[i]) * (2*y[i] - challenger[i] - champion[i])
		}
		found.Metric, gain = "mse", entities.Mean(saved, w)
		found.Challenger, found.Champion = metrics.MSE(y, w, challenger), metrics.MSE(y, w, champion)
	}
	interval := estimated(gain)
	if interval == nil || metrics.Defined(found.Challenger+found.Champion) == nil {
		return nil, fmt.Errorf("the %s that neither was trained on cannot give a test, which needs two of each outcome and finite errors", words.Count(len(y), "row"))
	}
	found.Gain = *interval
	_, found.P = gain.Test()
	if interval.Low > 0 {
		found.Result = Better
	} else if interval.High < 0 {
		found.Result = Worse
	}
	return found, nil
}

// acceptedShares are the approval rates at which two models are compared.
var acceptedShares = []float64{0.5, 0.7, 0.8, 0.9}

// cutoffs fixes a PD at which the champion approves each share, and applies it to both models.
func cutoffs(w, challenger, champion []float64) (found []Cutoff) {
	theirs := ranked(champion, w)
	weights := table.Gather(w, theirs.rows)
	for _, share := range acceptedShares {
		cut := stat.Quantile(share, stat.Empirical, theirs.scores, weights)
		// Halfway to the next score, so that rows tied at the cut do not all turn on a rounding.
		next := sort.SearchFloat64s(theirs.scores, math.Nextafter(cut, math.Inf(1)))
		if next < len(theirs.scores) {
			cut = (cut + theirs.scores[next]) / 2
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

func swaps(y, w, challenger, champion []float64) (found []Swap) {
	ours, theirs := ranked(challenger, w), ranked(champion, w)
	for _, share := range acceptedShares {
		a, b := ours.accept(share), theirs.accept(share)
		in, out := make([]float64, len(y)), make([]float64, len(y))
		for i := range y {
			if d := a[i] - b[i]; d > 1e-9*w[i] { // less is rounding
				in[i] = d
			} else if d < -1e-9*w[i] {
				out[i] = -d
			}
		}
		found = append(found, Swap{
			Accepted: share, Swapped: floats.Sum(in) / floats.Sum(w),
			InBadRate: metrics.Defined(stat.Mean(y, in)), OutBadRate: metrics.Defined(stat.Mean(y, out)),
			ChallengerBadRate: stat.Mean(y, a), ChampionBadRate: stat.Mean(y, b),
		})
	}
	return found
}

// ranking is rows from the safest to the riskiest.
type ranking struct {
	scores []float64 // sorted
	rows   []int
	w      []float64 // by row
}

func ranked(scores, w []float64) ranking {
	r := ranking{slices.Clone(scores), make([]int, len(scores)), w}
	floats.Argsort(r.scores, r.rows)
	return r
}

// accept returns how much of each row's weight is among the safest share.
func (r ranking) accept(share float64) []float64 {
	accepted, room := make([]float64, len(r.w)), share*floats.Sum(r.w)
	for from, to := 0, 0; from < len(r.rows) && room > 0; from = to {
		tied := 0.0
		for ; to == from || to < len(r.rows) && r.scores[to] == r.scores[from]; to++ {
			tied += r.w[r.rows[to]]
		}
		for _, row := range r.rows[from:to] {
			accepted[row] = r.w[row] * min(1, room/tied)
		}
		room -= tied
	}
	return accepted
}
