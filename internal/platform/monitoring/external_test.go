package monitoring_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/gates"
	"github.com/ballast-risk/ballast/internal/platform/monitoring"
	"github.com/ballast-risk/ballast/internal/registry"
)

func TestAModelBuiltElsewhereIsReviewedServedMonitoredAndStopped(t *testing.T) {
	for kind, entry := range map[string]string{
		"table":  `{table: "variable,bin,points\n(base),,540\ndti,< 20,20\ndti,>= 20,-20"}`,
		"column": `{column: dti}`,
	} {
		t.Run(kind, func(t *testing.T) {
			s := serving(t)
			s.modeller.Expect(200, "PUT /experiments/pd", `{name: pd, dataset: loans, outcome: {column: bad, known_after_months: 0},
				columns: {time: issued}, external: `+entry+`}`)
			n := s.retrain()
			var v registry.Version
			s.validator.Expect(200, "GET "+s.version(n), "", &v)
			if failed := gates.Failures(v.Gates); v.State != registry.Pending || v.Lineage.External == "" || slices.Contains(failed, "stability") {
				t.Errorf("got %+v", v)
			}
			if html := s.modeller.Expect(200, fmt.Sprint("GET /runs/", v.Lineage.Run, "/files/report.html"), "").Body; !strings.Contains(html, "built elsewhere") {
				t.Error("the report does not say where the model came from")
			}
			s.client.Expect(403, "GET "+s.version(n), "")
			s.wantReproduced(n)
			s.promote(n)
			s.client.Expect(200, "POST "+s.champion()+"/score", `{"records": [{"dti": 20}]}`)
			s.modeller.Expect(409, "POST /experiments/pd/recalibrations", "")
			s.modeller.Expect(409, "POST /experiments/pd/updates", "")

			s.modeller.Expect(201, appendLoans+"&confirm=true", loans(january, january+2, 2))
			if got := s.report().Months[2].Outcomes.Calibration.Level; got != monitoring.Red {
				t.Errorf("its calibration is %s", got)
			}

			// New data gives it another model.json, and a revocation must still stand for it.
			copied := s.retrain()
			s.validator.Expect(201, "POST "+s.version(copied)+"/reviews", `{"decision": "approve", "override": "For the test."}`)
			var revoked registry.Reviewed
			s.validator.Expect(201, "POST "+s.version(n)+"/reviews", `{"decision": "revoke", "comment": "It underrates risk."}`, &revoked)
			s.modeller.Expect(201, appendLoans+"&confirm=true", loans(january+3, january+4, 2))
			var again registry.Version
			s.validator.Expect(200, "GET "+s.version(s.retrain()), "", &again)
			if !slices.Equal(revoked.AlsoRevoked, []int{copied}) || again.SHA256 == v.SHA256 || !slices.Contains(gates.Failures(again.Gates), "stopped") {
				t.Errorf("also revoked: %v; the next version fails %v", revoked.AlsoRevoked, gates.Failures(again.Gates))
			}
		})
	}
}
