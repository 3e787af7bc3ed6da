package gates

import (
	"fmt"
	"strings"

	"github.com/ballast-risk/ballast/internal/engine/evidence"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

// Segments is the evidence on the parts of a segmented model.
type Segments struct {
	By     string  `json:"by"`
	Cards  []Card  `json:"cards"`
	Others *Figure `json:"others,omitempty" doc:"Observed over expected bads in the holdout's rows that have no card, if they are not thin."`
	Test   *Test   `json:"test,omitempty" doc:"Against one model for all the segments, which stands in the champion's place."`
}

// Card is the evidence on one segment.
type Card struct {
	Segment  string   `json:"segment"`
	Evidence Evidence `json:"evidence"`
}

func gatherSegments(r *record.Result) *Segments {
	s := r.Segments
	if s == nil {
		return nil
	}
	found := &Segments{By: r.Spec.Segments.By}
	for _, card := range s.Cards() {
		found.Cards = append(found.Cards, Card{card.Name, Gather(card.Result)})
	}
	if others := s.Pooled().Served; r.Spec.Outcome.Binary() && !evidence.Thin(true, others) {
		found.Others = observedOverExpected(others)
	}
	if s.Test != nil {
		found.Test = TestOf(s.Test)
	}
	return found
}

// cardChecks are the gates that each card must pass by itself. The floor on the AUC or R2 is left to
// the whole, since the rows of one segment are more alike, and so harder to tell apart.
var cardChecks = []func(Policy, Evidence) verdict{lift, worstMonth, psi, calibration, calibrationSlope, liveCalibration, stability}

// segments keeps a large, sound segment from hiding an unsound one.
func segments(p Policy, e Evidence) verdict {
	s := e.Segments
	if s == nil {
		return verdict{NotApplicable, "The model has no segments."}
	}
	var faults []string
	for _, card := range s.Cards {
		if failed := cardFailures(p, card.Evidence); failed != nil {
			faults = append(faults, fmt.Sprintf("Where %s is %s: %s", s.By, card.Segment, strings.Join(failed, " ")))
		}
	}
	if b := band(p.MaxRatio); s.Others != nil && !b.holds(s.Others.Value) && (s.Others.Low > 1 || s.Others.High < 1) {
		faults = append(faults, fmt.Sprintf("In the rows that have no scorecard, observed over expected bads is %s; it must be %s.",
			s.Others, b))
	}
	if t := s.Test; t != nil && t.Result == Worse && -t.Gain.Value > p.ChampionMargin*t.unit(e.Numeric) {
		faults = append(faults, "Against one model for all the segments, "+t.Against("that model's"))
	}
	if faults != nil {
		return verdict{Failed, strings.Join(faults, " ")}
	}
	return passIf(true, "It has %s, each of which passes the gates on lift, drift, calibration and stability. "+
		"It is not significantly worse than one model.", words.Count(len(s.Cards), "scorecard"))
}

// cardFailures gives the details of the gates that one segment's card fails.
func cardFailures(p Policy, e Evidence) (details []string) {
	if e.Holdout == nil {
		return []string{noHoldout.detail}
	}
	for _, judge := range cardChecks {
		if f := judge(p, e); f.status == Failed {
			details = append(details, f.detail)
		}
	}
	return details
}
