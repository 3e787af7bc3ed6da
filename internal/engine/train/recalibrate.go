package train

import (
	"errors"
	"fmt"

	"gonum.org/v1/gonum/stat"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/split"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

// recalibrationEvents is the bads, and goods, that fix a level to within about a tenth.
const recalibrationEvents = 100

// CanRecalibrate refuses a parent that could not be recalibrated under this spec.
func CanRecalibrate(s *spec.Spec, parent *record.Result) error {
	if !parent.Spec.Outcome.Binary() {
		return errors.New("only the PDs of a binary outcome are recalibrated; start an online update or a full retrain instead")
	}
	return checkSameSetup(s, parent)
}

// Recalibrate fits the line that corrects a parent's log odds, on the months that have left the holdout since
// it was fitted. The slope stays 1 unless it differs significantly, since a few months measure it loosely.
// The scores are the parent's without any long-run rate, by plan.Included.
func Recalibrate(s *spec.Spec, plan *split.Plan, parent *record.Result, scores []float64) (record.Recalibration, error) {
	fitted := parent.Reference.Fitted
	if from, _ := plan.Period(plan.Holdout); from <= fitted {
		return record.Recalibration{}, s.Errorf("validation.holdout_months", "the holdout must come after %s, which the parent learned from", fitted)
	}
	rows := plan.TestableAmong(plan.During(fitted+1, plan.Final.Summary.TrainTo))
	bads := plan.Bads(rows)
	if metrics.Events(len(rows), bads) < recalibrationEvents {
		if s.Calibrate.Rate != parent.Spec.Calibrate.Rate {
			return record.Recalibration{Slope: 1}, nil
		}
		return record.Recalibration{}, fmt.Errorf("the months that have left the holdout since %s hold %s and %s, and a recalibration needs %d of each; "+
			"wait for more, or change calibrate.rate", fitted, words.Count(bads, "bad"), words.Count(len(rows)-bads, "good"), recalibrationEvents)
	}
	y, w, eta := table.Gather(plan.Y, rows), table.Gather(plan.W, rows), table.Gather(scores, rows)
	line := record.Recalibration{Rows: len(rows)}
	line.From, line.To = plan.Period(rows)
	var low, high float64
	line.Slope, line.Intercept, low, high = calibrationLine(table.Gather(plan.Entities, rows), y, w, eta)
	if !(low > 0) {
		return line, fmt.Errorf("the parent's scores do not tell the outcome in %s, so no calibration can mend it; start a full retrain instead",
			words.Period(line.From, line.To))
	}
	if low <= 1 && 1 <= high {
		line.Slope = 1
		line.Intercept = metrics.ShiftToMean(eta, w, stat.Mean(y, w))
	}
	return line, nil
}
