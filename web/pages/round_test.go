package pages_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/ballast-risk/ballast/internal/engine/words"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/monitoring"
	"github.com/ballast-risk/ballast/internal/registry"
)

func TestARunIsFollowedUntilItIsCancelled(t *testing.T) {
	c := newSite(t).withExperiment().as(access.Modeller)
	c.post("/experiments/pd/runs").leadsTo("/runs/1")
	if c.get("/runs/1").says("Waiting for a runner").header.Get("Refresh") == "" {
		t.Error("the page does not follow a queued run")
	}
	c.post("/runs/1/cancel").leadsTo("/runs/1")
	if c.post("/runs/1/cancel").says("already ended", "It made no version").header.Get("Refresh") != "" {
		t.Error("the page still reloads after the run has ended")
	}

	c.post("/experiments/pd/paused?paused=true").leadsTo("/experiments/pd")
	c.get("/").says("Runs next pd paused")
	c.post("/experiments/pd/paused").leadsTo("/experiments/pd")
	c.get("/").says("Runs next pd")
}

func TestHomeSaysWhatNeedsWhom(t *testing.T) {
	s := newSite(t).withExperiment().withRun()
	modeller, validator := s.as(access.Modeller), s.as(access.Validator)
	const pending, failed = "pending pd, version 1, awaits review", "failed The last run of pd failed"
	modeller.post("/experiments/pd/spec", "spec", strings.Replace(quickSpec, "months: 12", "months: 120", 1)).is(http.StatusSeeOther)
	s.run()
	modeller.get("/").says("Needs you "+failed, "Waiting for others "+pending)
	validator.get("/").says("Needs you "+pending, "Waiting for others "+failed)
	modeller.get("/runs/2").says("Edit the spec").holds(`role="alert"`)

	soon := time.Now().AddDate(0, 0, 3).Format(time.DateOnly)
	validator.post("/models/pd/versions/1/reviews", "decision", "approve", "override", "A test.", "expires", soon).is(http.StatusSeeOther)
	validator.post("/models/pd/aliases", "alias", "champion", "version", "1").is(http.StatusSeeOther)
	validator.get("/").says("Needs you expiring The approval of pd, version 1, ends in")
	validator.get("/models/pd/versions/1").says("Renew the approval")
	validator.post("/models/pd/versions/1/reviews", "decision", "revoke", "comment", "Unsound.").is(http.StatusSeeOther)
	validator.get("/models/pd/aliases").says("this alias serves nothing")
}

func TestAnAliasMovesAndRollsBack(t *testing.T) {
	s := newSite(t).withExperiment().withRun()
	s.run()
	c := s.as(access.Validator)
	c.post("/models/pd/aliases", "alias", "champion", "version", "1").says("is pending")
	for _, version := range []string{"1", "2"} {
		c.post("/models/pd/versions/"+version+"/reviews", "decision", "approve", "override", "A test.").is(http.StatusSeeOther)
		c.post("/models/pd/aliases", "alias", "champion", "version", version).leadsTo("/models/pd/aliases")
	}
	c.get("/models/pd/versions/2").says("Its settings are those of version 1, the champion at the time.", "No setting differs.")
	c.post("/models/pd/aliases/champion/rollback").leadsTo("/models/pd/aliases")
	c.get("/models/pd/aliases?on=2020-01-01").says("The alias champion now serves version 1.", "Version 1 rollback", "Nothing 00:00:00")
	// The same data and spec choose the same variables.
	c.get("/models/pd/stability").says("Version 2: 1.00; 0 in, 0 out", "2 of 2")
}

func TestMonitoringDrawsTheThresholdsOfTheApproval(t *testing.T) {
	s := newSite(t).withExperiment()
	c := s.as(access.Validator)
	s.as(access.Modeller).post("/experiments/pd/spec", "spec", quickSpec+"rows: {to: 2023-09}").is(http.StatusSeeOther)
	c.get("/experiments/pd/revisions").says("From revision 1", "rows – {to: 2023-09}")
	s.withRun()
	setPolicy := func(edits string) {
		_, err := s.Registry.EditPolicy(t.Context(), user(access.Validator), "pd", []byte(edits))
		check(t, err)
	}
	setPolicy(`{"monitoring": {"psi_amber": 0.12, "psi_red": 0.3, "auc_drop": 0.08}}`)
	c.post("/models/pd/versions/1/reviews", "decision", "approve", "override", "A test.").is(http.StatusSeeOther)
	c.post("/models/pd/aliases", "alias", "champion", "version", "1").is(http.StatusSeeOther)
	setPolicy(`{"monitoring": {"psi_red": 0.4}}`)

	check(t, s.Monitoring.Sweep(t.Context()))
	var checked monitoring.Report
	for ; checked.CheckedAt == nil; time.Sleep(20 * time.Millisecond) {
		var err error
		checked, err = s.Monitoring.Report(t.Context(), user(access.Validator), registry.Ref{Model: "pd", Version: 1})
		check(t, err)
	}
	// By docs/guides/monitoring.md, AUC is amber after half of the fall that is red.
	auc := *checked.Months[0].Outcomes.Performance.Approved
	c.get("/models/pd/monitoring").says("PSI Amber: 0.12 Red: 0.3 ", "Amber: "+words.Short(auc-0.04, 3)+" Red: "+words.Short(auc-0.08, 3), "Red outside these", "Performance Calibration", " predicted")
	c.get("/models/pd/track-record").says("No month has come since the alias was first set.")
}

func TestHomeOpensWithAnAliasThatServesNothing(t *testing.T) {
	s := newSite(t).withExperiment().withRun()
	c := s.as(access.Validator)
	c.post("/models/pd/versions/1/reviews", "decision", "approve", "override", "A test.", "comment", "Sound.").is(http.StatusSeeOther)
	c.post("/models/pd/aliases", "alias", "champion", "version", "1").is(http.StatusSeeOther)
	c.post("/models/pd/versions/1/reviews", "decision", "revoke", "comment", "A test.").is(http.StatusSeeOther)
	for _, reader := range []*client{c, s.as(access.Viewer)} {
		reader.get("/").says("Needs you revoked Clients cannot score with champion of pd Version 1 has been revoked")
	}
}

func TestASecondValidatorAgreesToALooseningAndTheVersionShowsIt(t *testing.T) {
	s := newSite(t).withExperiment().withRun()
	other := access.User{Name: "validator-2", Roles: []string{access.Validator}}
	setPolicy := func(edits string) {
		_, err := s.Registry.EditPolicy(t.Context(), other, "pd", []byte(edits))
		check(t, err)
	}
	setPolicy(`{"approvals": 2}`)
	c := s.as(access.Validator)
	c.post("/models/pd/versions/1/reviews", "decision", "reject").says("give your reason in “Reason”")
	c.post("/models/pd/versions/1/reviews", "decision", "approve", "override", "A test.", "conditions", "Cars only.").is(http.StatusSeeOther)

	setPolicy(`{"approvals": 1}`)
	c.get("/models/pd/policy").says("Agreed by validator-2. It needs 1 more validator.", "Approvals: 2 → 1", "Agree to it")
	c.post("/models/pd/policy/1").leadsTo("/models/pd/policy")
	c.get("/models/pd/versions/1").says("Revision 3 of the policy loosened approvals, as validator-1 and validator-2 agreed",
		"Void condition, set by validator-1", "Void: it no longer counts")
}
