package monitoring_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/ballast-risk/ballast/internal/platform/monitoring"
	"github.com/ballast-risk/ballast/internal/registry"
)

func TestAModelOfDerivedColumnsIsComparedServedAndMonitored(t *testing.T) {
	s := newServer(t, "pd")
	save := func(status int, debt string) {
		s.modeller.Expect(status, "PUT /experiments/pd", `{name: pd, dataset: loans, outcome: {column: late, known_after_months: 0},
			derive: {late: bad == 1, month: issued + 1, debt: '`+debt+`'}, rows: {filter: dti > 0},
			columns: {time: month}, features: {include: [debt]}, validation: {folds: 2}, grid: {method: unpenalized}}`)
	}
	s.modeller.Expect(201, appendLoans, loans(january-12, january-1, 0))
	save(422, "dti / purpose")
	save(201, "floor(dti / 20)")
	s.promote(s.retrain())

	// The champion keeps its own, coarser, meaning of debt.
	save(200, "dti / 100")
	s.promote(s.retrain())
	var version registry.Fetched
	reply := s.validator.Expect(200, "GET "+s.champion(), "", &version)
	if len(version.Inputs) != 1 || version.Inputs[0].Name != "dti" || !strings.Contains(reply.Body, "significantly better") {
		t.Errorf("the inputs are %v, and the gates %v", version.Inputs, version.Gates)
	}
	query := s.client.Expect(200, "GET "+s.champion()+"/export?format=sql&dialect=duckdb&table=risk.loans", "").Body
	if !strings.Contains(query, "'"+version.SHA256+"' AS") || !strings.Contains(query, "FROM risk.loans") {
		t.Errorf("the export is %s", query)
	}
	s.client.Expect(422, "GET "+s.champion()+"/export?format=json&table=loans", "")

	s.client.Expect(422, "POST "+s.champion()+"/score?points=true", `{"records": [{"dti": 20}]}`)

	s.modeller.Expect(201, appendLoans, loans(january, january+1, 0.9))
	if r := s.report(); len(r.Months) != 2 || r.Level != monitoring.Red {
		t.Errorf("after two bad months: %+v", r)
	}
	flipped := strings.NewReplacer(",0\n", ",1\n", ",1\n", ",0\n").Replace(loans(january, january, 0.9))
	s.modeller.Expect(409, appendLoans, flipped)

	body, err := json.Marshal(map[string]any{"records": applicants(1, 1000, 1.5)})
	s.check(err)
	s.client.Expect(200, "POST "+s.champion()+"/score?confirm=true", string(body))
	s.check(s.Monitoring.Flush(t.Context()))
	found, err := json.Marshal(s.alerts("ongoing=true"))
	s.check(err)
	if !strings.Contains(string(found), `"variable":"debt"`) {
		t.Errorf("no alert names the derived column: %s", found)
	}
}
