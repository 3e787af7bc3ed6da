package pages_test

import (
	"net/http"
	"testing"

	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/registry"
)

func TestADecisionIsLoggedFoundJudgedAndErased(t *testing.T) {
	s := newSite(t).withExperiment().withRun()
	by := user(access.Validator)
	_, err := s.Registry.Review(t.Context(), by, "pd", 1, registry.Verdict{Decision: registry.Approve, Override: "It is a test."})
	check(t, err)
	_, err = s.Registry.SetAlias(t.Context(), by, "pd", registry.Champion, registry.Target{Version: 1})
	check(t, err)

	const log, id = "/models/pd/decisions", "L2022-01-00001"
	validator, admin := s.as(access.Validator), s.as(access.Admin)
	validator.get(log).says("log of champion is off")
	validator.post(log+"/champion", "log.champion", "on", "keep_days.champion", "30", "shadow.champion", "9").says("cannot be a shadow")
	validator.post(log+"/champion", "log.champion", "on", "keep_days.champion", "30").leadsTo(log)
	_, err = s.Serving.ScoreCSV(t.Context(), user(access.Client), registry.Ref{Model: "pd", Alias: registry.Champion}, loans(), true, false)
	check(t, err)

	validator.post(log, "id", id).is(http.StatusOK).says(id+": PD", "client-1", "kept for 30 days")
	validator.post(log).says("Earlier decisions")
	validator.get(log+"/champion").says("Decisions with outcomes", "came after the row's month")

	admin.post("/erasures", "ids", id, "reason", "Request 14").leadsTo("/erasures")
	admin.get("/erasures").says("Request 14")
	validator.post(log, "id", id).says("No such decision")
	admin.post("/erasures/datasets", "name", "loans").says("pause it first")
}
