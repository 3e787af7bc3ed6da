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

// addFindings adds what only a server knows of a holdout: how old it is today, and how often it has been used.
func (s *Service) addFindings(ctx context.Context, d *Draft, r *record.Result) error {
	holdout := d.Evidence.Holdout
	if holdout == nil {
		return nil
	}
	findings := notice.List(slices.Clone(d.Evidence.Findings))
	knowable := table.MonthOf(time.Now().UTC()) - table.Month(r.Spec.Outcome.KnownAfterMonths)
	if stale, ok := evidence.Stale(r.Holdout, knowable); ok {
		findings = slices.DeleteFunc(findings, func(n notice.Notice) bool { return n.Code == evidence.CodeStale })
		findings = append(findings, stale)
	}

	earlier, err := versionsOf(s.q.Versions(ctx, db.VersionsParams{Model: d.Name, Before: math.MaxInt64, Size: versionsSearched}))
	runs := 1
	for _, v := range earlier {
		theirs := v.Evidence.Holdout
		if theirs != nil && theirs.Period == holdout.Period && theirs.Rows == holdout.Rows && theirs.Bads == holdout.Bads {
			runs++
		}
	}
	if runs >= reusedFrom {
		findings.Add(evidence.CodeReused, "", "This model has now had %s against the same holdout. "+
			"Choosing among them flatters its figures, so lean on the backtest, or wait for a new month.", words.Count(runs, "run"))
	}
	d.Evidence.Findings = findings
	return err
}
