package registry

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/ballast-risk/ballast/internal/engine/evidence"
	"github.com/ballast-risk/ballast/internal/engine/notice"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/words"
	"github.com/ballast-risk/ballast/internal/registry/db"
)

const (
	// versionsSearched is how far back other uses of a holdout are looked for.
	versionsSearched = 500
	// reusedFrom is the number of runs from which picking the best of them flatters a holdout.
	reusedFrom = 3
)

// addStaleness judges the age of a holdout by the date, which the engine does not know.
func (d *Draft) addStaleness(r *record.Result, now time.Time) {
	knowable := table.MonthOf(now) - table.Month(r.Spec.Outcome.KnownAfterMonths)
	if stale, ok := evidence.Stale(r.Holdout, knowable); ok {
		isStale := func(n notice.Notice) bool { return n.Code == evidence.CodeStale }
		d.Evidence.Findings = slices.DeleteFunc(slices.Clone(d.Evidence.Findings), isStale)
		d.Evidence.Findings = append(d.Evidence.Findings, stale)
	}
}

// addReuse counts the model's runs against the draft's holdout. A scheduled run is nobody's pick among them.
func (d *Draft) addReuse(ctx context.Context, q *db.Queries) error {
	holdout := d.Evidence.Holdout
	if holdout == nil || d.Scheduled {
		return nil
	}
	earlier, err := versionsOf(q.Versions(ctx, db.VersionsParams{Model: d.Name, Before: math.MaxInt64, Size: versionsSearched}))
	runs := 1
	for _, v := range earlier {
		theirs := v.Evidence.Holdout
		if theirs != nil && theirs.Period == holdout.Period && theirs.Rows == holdout.Rows && theirs.Bads == holdout.Bads {
			runs++
		}
	}
	if runs >= reusedFrom {
		findings := notice.List(slices.Clone(d.Evidence.Findings))
		findings.Add(evidence.CodeReused, "", "This model has now had %s against the same holdout. "+
			"Choosing among them flatters its figures, so lean on the backtest, or wait for a new month.", words.Count(runs, "run"))
		d.Evidence.Findings = findings
	}
	return err
}
