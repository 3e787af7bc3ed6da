package pages_test

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/words"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/datasets"
)

// withRecord has a champion that has served 18 months, under limits so tight that its drift is red.
func (s *site) withRecord() *site {
	t := s.t
	_, err := s.Registry.EditPolicy(t.Context(), user(access.Validator), "pd", []byte(`{"monitoring": {"psi_amber": 0.01, "psi_red": 0.01}}`))
	check(t, err)
	s.approve(1)
	_, err = s.Datasets.Upload(t.Context(), user(access.Modeller), "loans", datasets.Upload{Confirm: true}, bytes.NewReader(loansLater(18)))
	check(t, err)
	check(t, s.Monitoring.Check(t.Context(), "pd"))
	return s
}

func TestTheTrackRecordAndAnAlertsComments(t *testing.T) {
	s := newSite(t).withExperiment().withRun().withRecord()
	modeller, validator := s.as(access.Modeller), s.as(access.Validator)
	record, err := s.Monitoring.TrackRecord(t.Context(), user(access.Viewer), "pd", "champion")
	check(t, err)
	first := record.Months[0].Outcomes
	validator.get("/models/pd/track-record").says("Predicted and observed", "Outcomes not yet known",
		"300 Version 1 when the rows came "+words.Rate(*first.Predicted)+" "+words.Rate(*first.Observed))

	modeller.get("/").says("Waiting for others red An alert on pd")
	validator.get("/").says("Needs you red An alert on pd")
	validator.get("/models/pd/versions/1").says("ongoing alert", "red. What happens to approvals")
	alerts, err := s.Monitoring.Waiting(t.Context(), user(access.Viewer))
	check(t, err)
	acknowledge := fmt.Sprintf("/models/pd/monitoring/%d", alerts[0].ID)
	modeller.post(acknowledge, "comment", "It is noise.").leadsTo("/models/pd/monitoring")
	modeller.get("/models/pd/monitoring").says("still waits for an independent validator", "It is noise.")
	validator.post(acknowledge, "comment", "The economy has turned.").leadsTo("/models/pd/monitoring")
	validator.get("/models/pd/monitoring").says("Acknowledged by validator-1", "It is noise.", "The economy has turned.")
}
