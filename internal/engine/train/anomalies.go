package train

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/notice"
	"github.com/ballast-risk/ballast/internal/engine/solver"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

const (
	codeAnomalous = "anomalous_rows"
	// A numeric outcome is anomalous when the parent misses it by so many times its RMSE.
	outlyingErrors = 4
	// A standardised coefficient jumps when it moves by both a share of itself
	// and a number of units: log odds, or the parent's RMSE. So does the mean score, by jumpLevel.
	jumpShare, jumpUnits, jumpLevel = 0.25, 0.1, 0.2
)

// chooseRows takes the new months' rows, and flags those that are anomalous.
func (u *Update) chooseRows() error {
	fitted := u.parent.Reference.Fitted
	_, last := u.plan.Period(u.Final.Train)
	if last <= fitted {
		advice := "upload newer outcomes first"
		if to := u.Spec.Rows.To; to != 0 && slices.Max(u.plan.Months) > to {
			advice = "move rows.to on, or leave it out"
		}
		return fmt.Errorf("no month has left the holdout since the parent was fitted: it learned up to %s, and development now ends in %s; %s",
			fitted, last, advice)
	}
	u.Learned = slices.Clone(u.plan.During(fitted+1, last))
	var each notice.List
	columns := u.table.ByName()
	for j := range u.parent.Model.Predictors {
		p := &u.parent.Model.Predictors[j]
		if p.Type != table.Number {
			continue
		}
		var far []int32
		c := columns[p.Name]
		u.Learned = slices.DeleteFunc(u.Learned, func(row int32) bool {
			out := p.FarOutside(c.Float(int(row)))
			if out {
				far = append(far, row)
			}
			return out
		})
		if len(far) > 0 {
			each.Add(codeAnomalous, p.Name, "Left out %s whose %s is far outside the parent's range, %s to %s%s.",
				words.Count(len(far), "new row"), p.Name, table.FormatNumber(p.Range.Min), table.FormatNumber(p.Range.Max), u.identify(far))
		}
	}
	if len(u.Learned) == 0 {
		return fmt.Errorf("every new row is anomalous; check their units, or start a full retrain%s", each.Indented())
	}
	u.Notices.AddEach(each, "Left out new rows that are far outside the parent's range in %s; check their units.")
	if u.Spec.Outcome.LogOdds() {
		return nil
	}
	return u.noteMisses()
}

// noteMisses flags numeric outcomes that are far from the parent's predictions.
// They stay in, because leaving them out would hide a real change.
func (u *Update) noteMisses() error {
	eta, err := u.parent.Model.Predict(u.table, u.Learned)
	if err != nil {
		return err
	}
	onNewRows := metrics.MSE(table.Gather(u.Y, u.Learned), table.Gather(u.W, u.Learned), eta)
	u.unit = math.Sqrt(cmp.Or(u.parent.Reference.Performance.Value, onNewRows, 1))
	var missed []int32
	for i, row := range u.Learned {
		if math.Abs(u.Y[row]-eta[i]) > outlyingErrors*u.unit {
			missed = append(missed, row)
		}
	}
	if len(missed) > 0 {
		u.Notices.Add(codeAnomalous, u.Spec.Outcome.Column,
			"The parent misses %s by more than %d times its RMSE of %s%s. "+
				"They were learned from; `loss: huber` under `update` limits their pull.",
			words.Count(len(missed), "new row"), outlyingErrors, words.Digits(u.unit, 4), u.identify(missed))
	}
	return nil
}

// identify lists some rows' ids, if they have any.
func (u *Update) identify(rows []int32) string {
	if u.Spec.Columns.ID == "" {
		return ""
	}
	ids := make([]string, len(rows))
	c := u.table.ByName()[u.Spec.Columns.ID]
	for i, row := range rows {
		ids[i] = c.String(int(row))
	}
	return fmt.Sprintf(" (%s %s)", c.Name, words.List(ids))
}

func (u *Update) noteJumps(fit solver.Fit) {
	var each notice.List
	level := fit.Intercept - u.parent.Model.Intercept
	for j, t := range u.parent.WarmStart.Terms {
		was, now := t.Coefficient, fit.Coefficients[j]
		level += (now - was) * t.Mean
		move := math.Abs(now - was)
		if move > jumpShare*math.Abs(was) && move*t.SD > jumpUnits*u.unit {
			each.Add("jump", t.Variable, "The coefficient of %s has jumped from %s to %s.", t.Name, words.Digits(was, 3), words.Digits(now, 3))
		}
	}
	u.Notices.AddEach(each, "Many coefficients have jumped, in %s.")
	if math.Abs(level) > jumpLevel*u.unit {
		u.Notices.Add("jump", "", "The linear score of an average row has jumped by %s.", words.Digits(level, 3))
	}
}
