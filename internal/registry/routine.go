package registry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/ballast-risk/ballast/internal/engine/gates"
	"github.com/ballast-risk/ballast/internal/engine/notice"
	"github.com/ballast-risk/ballast/internal/engine/words"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/registry/db"
)

// retrain is a scheduled run, beside all that says whether its month was one in which nothing happened.
type retrain struct {
	Draft
	policy    Policy
	champion  Version
	precedent Version // the version that it would follow
	reviewed  Version // the precedent, or the version that people approved and routine retrains led on from

	precedentProfile, reviewedProfile Profile

	loosenings     []Loosening
	stops          []db.DecisionsByPerson // the last decisions, on the model and on this model.json, that were not approvals
	alerts         []string
	unusualUploads []int

	reasons []string // for a person to look at it
}

// routinePrecedent returns the approved version that a draft merely retrains, if the policy lets
// it through, and notes in its profile what it descends from. Where that was in question, held says why not.
func (c *change) routinePrecedent(ctx context.Context, d *Draft) (precedent *Version, held string, err error) {
	r := &retrain{Draft: *d}
	r.policy, err = currentPolicy(ctx, c.Queries, d.Name)
	if err != nil || !r.policy.Routine.Approve || !d.Scheduled {
		return nil, "", err
	}
	if err := r.findPrecedent(ctx, c.Queries); err != nil {
		return nil, "", err
	}
	switch {
	case d.Lineage.Parent != 0:
		return nil, "It is an online update.", nil
	case d.Lineage.External != "":
		return nil, "It was built elsewhere.", nil
	case r.precedent.Version == 0:
		return nil, "There is no champion for it to be a retrain of.", nil
	case r.precedent.State != Approved:
		return nil, fmt.Sprintf("Version %d, which it would follow, is %s.", r.precedent.Version, r.precedent.State), nil
	}
	if err := r.readRecord(ctx, c.Queries); err != nil {
		return nil, "", err
	}
	r.checkPeople()
	r.checkMethod()
	r.checkData()
	r.checkModel()
	r.checkCard()
	r.checkPrecedent()
	if r.reasons != nil {
		return nil, strings.Join(r.reasons, " "), nil
	}
	d.Profile.Reviewed = r.reviewed.Version
	return &r.precedent, "", nil
}

func (r *retrain) findPrecedent(ctx context.Context, q *db.Queries) (err error) {
	if r.champion, err = aliasTarget(ctx, q, r.Name, Champion); err != nil {
		return err
	}
	r.precedent, err = aliasTarget(ctx, q, r.Name, cmp.Or(r.policy.Routine.Alias, Champion))
	if r.precedent.Version == 0 {
		r.precedent = r.champion
	}
	return err
}

func (r *retrain) readRecord(ctx context.Context, q *db.Queries) (err error) {
	if r.precedentProfile, err = storedProfile(ctx, q, r.precedent); err != nil {
		return err
	}
	if r.reviewed, err = find(ctx, q, Ref{Model: r.Name, Version: cmp.Or(r.precedentProfile.Reviewed, r.precedent.Version)}); err != nil {
		return err
	}
	if r.reviewedProfile, err = storedProfile(ctx, q, r.reviewed); err != nil {
		return err
	}
	for _, sha256 := range []string{"", hash(r.Document)} {
		last, err := q.LastDecision(ctx, db.LastDecisionParams{Model: r.Name, SHA256: sha256})
		if err != nil && !errors.Is(err, pgx.ErrNoRows) {
			return err
		}
		if err == nil && last.Decision != Approve && !slices.Contains(r.stops, last) {
			r.stops = append(r.stops, last)
		}
	}
	if r.alerts, err = q.RedAlertsSince(ctx, db.RedAlertsSinceParams{Model: r.Name, Since: r.reviewed.Version, Champion: r.champion.Version}); err != nil {
		return err
	}
	if r.unusualUploads, err = q.UnusualUploads(ctx, db.UnusualUploadsParams{
		Dataset: r.Lineage.Dataset, After: r.precedent.Lineage.DatasetVersion, Through: r.Lineage.DatasetVersion,
	}); err != nil {
		return err
	}
	loosenings, err := q.Loosenings(ctx, db.LooseningsParams{Model: r.Name, Through: r.policy.Revision})
	if err != nil {
		return err
	}
	return decodeIfAny(loosenings, &r.loosenings)
}

func (r *retrain) hold(format string, args ...any) {
	r.reasons = append(r.reasons, fmt.Sprintf(format, args...))
}

// checkPeople asks whether independent people stand behind the approval.
func (r *retrain) checkPeople() {
	if slices.Contains(r.Contributors, r.policy.SetBy) {
		r.hold("The policy was set by %s, who had a hand in this version.", r.policy.SetBy)
	} else if loosened := looseningObjection(r.loosenings, r.Contributors); loosened != nil {
		r.hold("%s", joinDetails(loosened))
	}
	if had := len(r.reviewed.Approvers); had < r.policy.Approvals {
		r.hold("The policy asks for %d approvals, and version %d, which it descends from, had %d.", r.policy.Approvals, r.reviewed.Version, had)
	}
	if open := findingsObjection(r.precedent.highFindings); open != nil {
		r.hold("%s", joinDetails(open))
	}
	for _, stop := range r.stops {
		what := "no person has approved a version since"
		if stop.SHA256 == hash(r.Document) {
			what = "this is the same model.json"
		}
		r.hold("Version %d was %s by %s, and %s.", stop.Version, decisions[stop.Decision].done, stop.Reviewer, what)
	}
}

// checkMethod compares the settings as they were resolved, since an upgrade may change a default.
func (r *retrain) checkMethod() {
	before := r.precedent
	if r.precedentProfile.Settings == nil {
		r.hold("Version %d is from a release that did not record its settings.", before.Version)
	} else if changed := changedKeys(r.precedentProfile.Settings, r.Profile.Settings); changed != nil {
		r.hold("Its settings, with their defaults, differ from those of version %d under %s.", before.Version, words.List(changed))
	}
	if is, was := r.Lineage.EngineRevision, before.Lineage.EngineRevision; is != was {
		r.hold("Engine revision %d made it, and revision %d made version %d.", is, was, before.Version)
	}
}

func (r *retrain) checkData() {
	before := r.precedent
	if r.Lineage.DatasetVersion < before.Lineage.DatasetVersion {
		r.hold("Its data is older than that of version %d.", before.Version)
	}
	for _, version := range r.unusualUploads {
		r.hold("Version %d of the dataset was confirmed as an unusual change.", version)
	}
	if months := r.Profile.restatedMonths(r.precedentProfile); months != nil {
		r.hold("Outcomes that version %d knew have changed in bulk, in %s of %s.",
			before.Version, words.Count(len(months), "month"), words.Period(months[0], months[len(months)-1]))
	}
}

func (r *retrain) checkModel() {
	before := r.precedent
	if r.champion.wasApproved() && (r.Evidence.Champion == nil || r.Evidence.Champion.Version != r.champion.Version) {
		r.hold("The champion changed while the run was ending.")
	}
	failed := access.Union(
		gates.Failures(gates.Check(r.policy.Gates, r.Evidence)), gates.Failures(r.contender().failuresAgainst(before, r.policy.Gates)))
	if len(failed) > 0 {
		r.hold("It failed %s: %s.", words.Count(len(failed), "gate"), words.List(failed))
	}
	if added := newInputs(before.Evidence, r.Evidence); len(added) > 0 {
		r.hold("It needs %s, which version %d does not.", words.List(added), before.Version)
	}
	for _, finding := range r.Evidence.Findings {
		if !slices.ContainsFunc(before.Findings, func(known notice.Notice) bool { return sameFinding(known, finding) }) {
			r.hold("It has a finding that version %d does not: %s", before.Version, finding.Message)
		}
	}
	if r.precedentProfile.Settings == nil {
		return
	}
	if shift := cmp.Or(
		r.Profile.shiftFrom(r.precedentProfile, before.Version, maxMonthlyShift),
		r.Profile.shiftFrom(r.reviewedProfile, r.reviewed.Version, maxTotalShift),
	); shift != "" {
		r.hold("%s", shift)
	}
}

var figures = regexp.MustCompile(`-?\b\d[\d.,]*`)

// sameFinding ignores the figures in a message, which move a little every month.
func sameFinding(a, b notice.Notice) bool {
	return a.Code == b.Code && a.Column == b.Column && figures.ReplaceAllString(a.Message, "") == figures.ReplaceAllString(b.Message, "")
}

// checkPrecedent asks how what has been served is doing. Beating a model that has collapsed is
// no merit: the data is as likely at fault. Monitoring may not have seen that data yet.
func (r *retrain) checkPrecedent() {
	before, limits := r.precedent, r.policy.Monitoring
	if len(r.alerts) > 0 {
		r.hold("A red outcome alert is open: %s", r.alerts[0])
	}
	comparison := r.contender().comparisonWith(before.Version)
	if comparison == nil || comparison.Test == nil {
		r.hold("It was not tested against version %d.", before.Version)
		return
	}
	test := comparison.Test
	if metric, was := holdoutFigure(before.Evidence); metric == "AUC" && was-test.Champion > limits.AUCDrop {
		r.hold("Version %d's AUC has fallen from %s to %s.", before.Version, words.Metric(was), words.Metric(test.Champion))
	} else if metric == "AUC" && test.Gain.Value > limits.AUCDrop {
		r.hold("It beats version %d by %s in AUC, which is more than a month brings.", before.Version, words.Metric(test.Gain.Value))
	}
	if was, is := r.precedentProfile.RMSE, math.Sqrt(test.Champion); was != nil && is > *was*(1+limits.ErrorRise) {
		r.hold("Version %d's RMSE has risen from %s to %s.", before.Version, words.Metric(*was), words.Metric(is))
	}
}

func (d Draft) contender() contender {
	return contender{SHA256: hash(d.Document), Evidence: d.Evidence, Comparisons: d.Comparisons}
}

// approveRoutine approves a routine retrain on its precedent's conditions, and for
// no longer: otherwise a chain of retrains would never come before a person again.
func (c *change) approveRoutine(ctx context.Context, v, precedent Version) error {
	verdict := Verdict{
		Decision: Approve, Conditions: strings.Join(precedent.Conditions, "\n"), ExpiresAt: precedent.ExpiresAt,
		Comment: fmt.Sprintf("A routine retrain of version %d, let through by revision %d of the policy, which %s set.",
			precedent.Version, v.Policy.Revision, v.Policy.SetBy),
	}
	review, err := c.createReview(ctx, access.Runner, v, verdict, v.grounds(), true)
	if err == nil {
		err = c.applyDecision(ctx, v, v.Policy, review, nil)
	}
	alias := v.Policy.Routine.Alias
	if err != nil || alias == "" {
		return err
	}
	present, err := aliasTarget(ctx, c.Queries, v.Name, alias)
	if err != nil {
		return err
	}
	return c.move(ctx, access.Runner, alias, v, present, Guards{}, false)
}
