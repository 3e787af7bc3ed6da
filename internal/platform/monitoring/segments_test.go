package monitoring_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/gates"
	"github.com/ballast-risk/ballast/internal/platform/monitoring"
)

func TestASegmentedModelIsServedReproducedAndMonitoredBySegment(t *testing.T) {
	s := newServer(t, "pd")
	s.modeller.Expect(201, appendLoans, loans(january-12, january-1, 0))
	s.modeller.Expect(201, "PUT /experiments/pd", `{name: pd, dataset: loans, outcome: {column: bad, known_after_months: 0},
		columns: {time: issued}, validation: {folds: 2}, grid: {method: unpenalized}, segments: {by: purpose}}`)
	n := s.retrain()
	var evidence gates.Evidence
	s.validator.Expect(200, "GET "+s.version(n)+"/evidence", "", &evidence)
	if cards := evidence.Segments.Cards; len(cards) != 2 || cards[1].Segment != "home" || cards[1].Evidence.Holdout.AUC.Value < 0.7 {
		t.Errorf("got %+v", evidence.Segments)
	}
	if html := s.modeller.Expect(200, "GET /runs/1/files/report.html", "").Body; !strings.Contains(html, "Where purpose is home") {
		t.Error("the report lacks a card")
	}
	s.wantReproduced(n)
	s.promote(n)
	reply := s.client.Expect(200, "POST "+s.champion()+"/score", `{"records": [{"dti": 30, "purpose": "boat"}]}`).Body
	if !strings.Contains(reply, "purpose has a level that was not seen") {
		t.Error(reply)
	}

	// Car loans grow riskier and home loans safer, which leaves the book much as it was.
	later := "issued,dti,purpose,bad\n"
	for purpose, extra := range map[string]float64{"car": 0.7, "home": -1.1, "": 0} {
		for line := range strings.Lines(loans(january, january+2, extra)) {
			if strings.Contains(line, ","+purpose+",") {
				later += line
			}
		}
	}
	s.modeller.Expect(201, appendLoans, later)
	c := s.report().Months[2].Outcomes.Calibration
	levels := fmt.Sprint(c.Portfolio.Level)
	for _, segment := range c.Segments {
		levels += fmt.Sprint(" ", segment.Segment, " ", segment.Level)
	}
	if levels != "green (other) green car red home red" || c.Level != monitoring.Red {
		t.Errorf("the levels are %s", levels)
	}
}
