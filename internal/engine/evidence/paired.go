package evidence

import (
	"fmt"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

// Paired tests the input's scores against another's on the same rows: by DeLong's test
// of the AUC, or by the mean difference of the squared errors. Unless the outcome is binary, theirs are predictions.
func Paired(in Input, theirs []float64) (*record.Paired, error) {
	ours := metrics.Predictions(in.Fraction, in.Scores)
	y := in.Y
	w := in.W
	found := &record.Paired{Rows: len(y), Result: record.Level}
	var gain metrics.Estimate
	if in.Binary {
		found.Metric = "auc"
		gain = in.Entities.PairedAUC(y, w, ours, theirs)
		found.Ours, found.Theirs = metrics.DeLong(y, w, ours).Value, metrics.DeLong(y, w, theirs).Value
	} else {
		found.Metric = "mse"
		gain = in.Entities.PairedMSE(y, w, ours, theirs)
		found.Ours, found.Theirs = metrics.MSE(y, w, ours), metrics.MSE(y, w, theirs)
	}
	found.Gain = gain.Value
	found.Low, found.High = gain.Interval()
	if !metrics.Finite(found.Low + found.High + found.Ours + found.Theirs) {
		return nil, fmt.Errorf("the %s that both can be judged on cannot give a test, which needs two of each outcome and finite errors",
			words.Count(len(y), "row"))
	}
	if in.Binary {
		found.Swaps = swaps(y, w, ours, theirs)
	}
	_, found.P = gain.Test()
	if found.Low > 0 {
		found.Result = record.Better
	} else if found.High < 0 {
		found.Result = record.Worse
	}
	return found, nil
}

// AcceptedShares are the approval rates at which two scores are compared.
var AcceptedShares = []float64{0.5, 0.7, 0.8, 0.9}

func swaps(y, w, ours, theirs []float64) (found []record.Swap) {
	ourCuts := thresholds(ours, w, AcceptedShares)
	theirCuts := thresholds(theirs, w, AcceptedShares)
	for k, share := range AcceptedShares {
		a := ourCuts[k].approved(ours, w)
		b := theirCuts[k].approved(theirs, w)
		in, out := make([]float64, len(y)), make([]float64, len(y))
		for i := range y {
			if d := a[i] - b[i]; d > 1e-9*w[i] { // less is rounding
				in[i] = d
			} else if d < -1e-9*w[i] {
				out[i] = -d
			}
		}
		found = append(found, record.Swap{
			Accepted: share, Swapped: floats.Sum(in) / floats.Sum(w),
			InBadRate: stat.Mean(y, in), OutBadRate: stat.Mean(y, out),
			OurBadRate: stat.Mean(y, a), TheirBadRate: stat.Mean(y, b),
		})
	}
	return found
}
