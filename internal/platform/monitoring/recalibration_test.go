package monitoring_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/gates"
	"github.com/ballast-risk/ballast/internal/platform/monitoring"
	"github.com/ballast-risk/ballast/internal/platform/page"
	"github.com/ballast-risk/ballast/internal/registry"
)

func (s *server) wantReproduced(n int) {
	s.t.Helper()
	s.validator.Expect(202, "POST "+s.version(n)+"/reproductions", "")
	var found page.Of[registry.Reproduction]
	s.await("the reproduction", func() bool {
		s.validator.Expect(200, "GET "+s.version(n)+"/reproductions", "", &found)
		return found.Items[0].FinishedAt != nil
	})
	if r := found.Items[0]; r.State != registry.Matched {
		s.t.Errorf("version %d %s: %s", n, r.State, r.Detail)
	}
}

func TestARecalibrationEndsAnAlertOnTheLevel(t *testing.T) {
	s := serving(t)
	s.modeller.Expect(201, appendLoans+"&confirm=true", loans(january, january+14, 1))
	if got := s.report().Months[14].Outcomes.Calibration.Level; got != monitoring.Red {
		t.Fatalf("the champion's calibration is %s", got)
	}
	s.modeller.Expect(202, "POST /experiments/pd/recalibrations", "")
	n := s.finish()
	var v registry.Version
	var evidence gates.Evidence
	s.validator.Expect(200, "GET "+s.version(n), "", &v)
	s.validator.Expect(200, "GET "+s.version(n)+"/evidence", "", &evidence)
	if v.State != registry.Pending || v.Lineage.Parent != 1 || !v.Lineage.Recalibration || fmt.Sprint(gates.Failures(v.Gates)) != "[decisions]" {
		t.Errorf("got %+v", v)
	}
	if test := evidence.Champion.Test; test.Gain.Value != 0 || test.Migration.Shares[2][2] > 0.1 {
		t.Errorf("it must rank as the champion does, in riskier grades: %+v %+v", test, test.Migration)
	}
	html := s.modeller.Expect(200, fmt.Sprint("GET /runs/", v.Lineage.Run, "/files/report.html"), "").Body
	if !strings.Contains(html, "a recalibration of version 1") || !strings.Contains(html, "Migration from the champion") {
		t.Error("the report does not tell of the recalibration")
	}
	s.wantReproduced(n)

	s.promote(n)
	s.modeller.Expect(201, appendLoans, loans(january+15, january+17, 1))
	if got := s.report().Months[2].Outcomes.Calibration.Level; got != monitoring.Green {
		t.Errorf("the recalibration's calibration is %s", got)
	}
}

// The book's rate is about 15%, and the model predicts twice that.
func TestALongRunRateRaisesNoAlertByItself(t *testing.T) {
	s := serving(t)
	s.modeller.Expect(200, "PUT /experiments/pd", `{name: pd, dataset: loans, outcome: {column: bad, known_after_months: 0},
		columns: {time: issued}, validation: {folds: 2}, grid: {method: unpenalized}, calibrate: {rate: 0.3}}`)
	s.modeller.Expect(202, "POST /experiments/pd/recalibrations", "")
	s.promote(s.finish())
	s.modeller.Expect(201, appendLoans, loans(january, january+2, 0))
	c := s.report().Months[2].Outcomes.Calibration
	if c.Level != monitoring.Green || *c.Portfolio.Predicted < 1.8**c.Portfolio.Observed {
		t.Errorf("it is %s, with %v predicted and %v observed", c.Level, *c.Portfolio.Predicted, *c.Portfolio.Observed)
	}
}
