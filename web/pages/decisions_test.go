package pages_test

import (
	"net/http"
	"testing"

	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/registry"
)

func TestADecisionIsLoggedFoundJudgedAndErased(t *testing.T) {
	s := newSite(t).withExperiment().withRun()
	s.approve(1)

	const log, id = "/models/pd/decisions", "L2022-01-00001"
	validator, admin := s.as(access.Validator), s.as(access.Admin)
	validator.get(log).says("log of champion is off")
	validator.post(log+"/champion", "log", "on", "keep_days", "30", "shadow", "9").says("cannot be a shadow")
	validator.post(log+"/champion", "log", "on", "keep_days", "30").leadsTo(log)
	_, err := s.Serving.ScoreCSV(t.Context(), user(access.Client), registry.Ref{Model: "pd", Alias: registry.Champion}, loans(), true, false)
	check(t, err)

	validator.post(log, "id", id).is(http.StatusOK).says(id+": PD", "client-1", "kept for 30 days")
	validator.post(log).says("Earlier decisions")
	validator.get(log+"/champion").says("Decisions with outcomes", "came after the row's month")

	admin.post("/erasures", "ids", id, "reason", "Request 14").leadsTo("/erasures")
	admin.get("/erasures").says("Request 14")
	validator.post(log, "id", id).says("No such decision")
	admin.post("/erasures/datasets", "name", "loans").says("pause it first")
}
