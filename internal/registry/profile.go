package registry

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/words"
	"github.com/ballast-risk/ballast/internal/registry/db"
)

// Profile is what a routine retrain of a version must resemble.
type Profile struct {
	Settings       map[string]json.RawMessage `json:"settings"`        // the sections of the resolved spec, less its schedule
	MeanPrediction *float64                   `json:"mean_prediction"` // on the holdout
	RMSE           *float64                   `json:"rmse,omitempty"`  // on the holdout, for a numeric outcome
	Outcomes       []MonthOutcomes            `json:"outcomes,omitempty"`
	Card           map[string]string          `json:"card,omitempty"` // its layout, where the spec keeps the bins
	// Reviewed is the version that people approved, from which routine retrains have led to this one.
	Reviewed int `json:"reviewed,omitempty"`
}

// MonthOutcomes is the known outcomes of a mature month.
type MonthOutcomes struct {
	Month table.Month `json:"month"`
	Known int         `json:"known"`
	Mean  float64     `json:"mean"`
}

// The most that the mean prediction may move, as a share: from the version before, and from the last that people approved.
const (
	maxMonthlyShift = 0.1
	maxTotalShift   = 0.25
)

// The most that known outcomes may be restated, as a share of their sum: over all months, and in one.
// Late defaults add a few in a hundred. A month needs minRestated of them, so that a thin one is not held for a few.
const (
	maxRestated        = 0.1
	maxRestatedInMonth = 0.25
	minRestated        = 10
)

func profileOf(r *record.Result) (p Profile, err error) {
	if err := convert(r.Spec, &p.Settings); err != nil {
		return p, err
	}
	delete(p.Settings, "schedule")
	if r.Spec.Features.Bins.Keep != "" {
		p.Card = layoutOf(r.Model)
	}
	if h := r.Holdout; h != nil {
		p.MeanPrediction = metrics.Defined(h.Predicted)
		if !r.Spec.Outcome.Binary() {
			p.RMSE = metrics.Defined(math.Sqrt(h.MSE))
		}
	}
	for _, v := range r.Vintages {
		if v.Mature && metrics.Defined(v.Mean) != nil {
			p.Outcomes = append(p.Outcomes, MonthOutcomes{v.Month, v.Known, v.Mean})
		}
	}
	return p, nil
}

// storedProfile has no settings for a version that release 0.1.0 made.
func storedProfile(ctx context.Context, q *db.Queries, v Version) (p Profile, err error) {
	text, err := q.Profile(ctx, db.ProfileParams{Model: v.Name, Version: v.Version})
	if err != nil {
		return p, err
	}
	err = decodeIfAny(text, &p)
	return p, err
}

// changedKeys lists, in order, the keys whose values differ or that only one of two maps has.
func changedKeys[V ~string | ~[]byte](before, after map[string]V) (keys []string) {
	either := map[string]V{}
	maps.Copy(either, before)
	maps.Copy(either, after)
	for _, key := range slices.Sorted(maps.Keys(either)) {
		if string(before[key]) != string(after[key]) {
			keys = append(keys, key)
		}
	}
	return keys
}

// shiftFrom describes a move of the mean prediction past a limit, or returns "".
// A numeric outcome's mean may be near 0, so its move is a share of the RMSE.
func (p Profile) shiftFrom(before Profile, version int, limit float64) string {
	if p.MeanPrediction == nil || before.MeanPrediction == nil {
		return fmt.Sprintf("Its mean prediction cannot be compared with that of version %d.", version)
	}
	was, is := *before.MeanPrediction, *p.MeanPrediction
	scale, binary := was, before.RMSE == nil
	if !binary {
		scale = *before.RMSE
	}
	if math.Abs(is-was) <= limit*scale {
		return ""
	}
	return fmt.Sprintf("Its mean prediction on the holdout is %s, and version %d's was %s.",
		words.MeanOutcome(is, binary), version, words.MeanOutcome(was, binary))
}

// restatedMonths returns the months whose outcomes were known to both and have changed, if they have in bulk.
func (p Profile) restatedMonths(before Profile) []table.Month {
	is := map[table.Month]MonthOutcomes{}
	for _, m := range p.Outcomes {
		is[m.Month] = m
	}
	var changed []table.Month
	var moved, total float64
	inBulk := false
	for _, was := range before.Outcomes {
		now, ok := is[was.Month]
		if !ok {
			continue
		}
		sum := math.Abs(was.Mean) * float64(was.Known)
		move := math.Abs(now.Mean-was.Mean) * float64(was.Known)
		if move > maxRestated*sum {
			changed = append(changed, was.Month)
		}
		inBulk = inBulk || move > max(maxRestatedInMonth*sum, minRestated)
		moved += move
		total += sum
	}
	if !inBulk && moved <= maxRestated*total {
		return nil
	}
	return changed
}
