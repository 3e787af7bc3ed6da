package pages_test

import (
	"net/http"
	"testing"

	"github.com/ballast-risk/ballast/internal/platform/access"
)

func TestASegmentedModelIsShownAndRecalibrated(t *testing.T) {
	const segmented = `name: pd
dataset: loans
outcome: {column: default, known_after_months: 12}
columns: {time: issued, id: loan_id}
derive: {band: '额度使用率 > 40 ? "<b>high" : "low"'}
segments: {by: band}
features: {include: ["<script>", 额度使用率]}
validation: {folds: 2}
grid: [{method: unpenalized}]
`
	s := newSite(t).withExperiment()
	modeller, validator := s.as(access.Modeller), s.as(access.Validator)
	modeller.post("/experiments/pd/spec", "spec", segmented).is(http.StatusSeeOther)
	s.withRun()
	modeller.get("/runs/1").says("Segmented by band: 1 card", "candidates of the pooled model")
	validator.get("/models/pd/versions/1").says("Against one model", "Where band is").holds("&lt;b&gt;high")
	validator.post("/models/pd/versions/1/reviews", "decision", "approve", "override", "A test.").is(http.StatusSeeOther)
	validator.post("/models/pd/aliases", "alias", "champion", "version", "1").is(http.StatusSeeOther)

	modeller.post("/experiments/pd/spec", "spec", segmented+"calibrate: {rate: 0.1}\nselect: {rule: best}").is(http.StatusSeeOther)
	modeller.get("/experiments/pd").says("Recalibrate the champion")
	modeller.post("/experiments/pd/recalibrations").leadsTo("/runs/2")
	s.await(2)
	modeller.get("/runs/2").says("A recalibration of", "only its long-run rate has changed")
	modeller.get("/runs/2/candidates/1").is(http.StatusOK)
	validator.get("/models/pd/versions/2").says("Migration from the champion", "Long-run rate", "It gives version 1 new PDs.", "It is a recalibration of version 1")

	// The recalibration took the rate and left the rule, so a retrain on the same spec differs from it.
	s.approve(2)
	s.run()
	validator.get("/models/pd/versions/3").says("differs from that of version 2, the champion, in select.rule.")
}
