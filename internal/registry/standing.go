package registry

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ballast-risk/ballast/internal/engine/gates"
	"github.com/ballast-risk/ballast/internal/engine/words"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/registry/db"
)

// standing is the record that bears on a decision about a version.
type standing struct {
	readAt          time.Time // by the database's clock
	revisionInForce int
	reviews         []Review          // oldest first, without their comments and overrides
	lastDecision    Review            // by people, on any version with the same model.json
	highFindings    []Finding         // those that are open on its model
	against         int               // the version that the gates of a pending version compare it with
	comparison      *gates.Comparison // of a pending version with that one
}

// Comparison is the version's with the champion: while it is pending, with the one that is champion now.
// It is nil if there was none.
func (v Version) Comparison() *gates.Comparison {
	for _, r := range v.reviews {
		if r.TookEffect && (r.Decision == Approve || r.Decision == Reject) {
			v.comparison = v.contender().comparisonWith(r.Against)
		}
	}
	return cmp.Or(v.comparison, v.Evidence.Champion)
}

// FacesChampion reports whether its Comparison is with the version that is champion now.
func (v Version) FacesChampion() bool { return v.State == Pending && v.comparison != nil }

// GateTitles returns the titles of some of the version's gates and objections, even of those that no longer stand.
func (v Version) GateTitles(names []string) (titles []string) {
	for _, name := range names {
		title := cmp.Or(objectionTitles[name], words.Spaced(name))
		if i := slices.IndexFunc(v.Gates, func(g gates.Gate) bool { return g.Name == name }); i >= 0 {
			title = v.Gates[i].Title
		}
		titles = append(titles, title)
	}
	return titles
}

// VoidCondition is a condition of a review that no longer counts.
type VoidCondition struct {
	Conditions string    `json:"conditions"`
	Reviewer   string    `json:"reviewer"`
	CreatedAt  time.Time `json:"created_at"`
}

func (c VoidCondition) String() string {
	return fmt.Sprintf("Void condition, set by %s on %s: %s", c.Reviewer, words.Moment(c.CreatedAt), c.Conditions)
}

// decodeIfAny leaves value as it is for a column that is null.
func decodeIfAny(column []byte, value any) error {
	if column == nil {
		return nil
	}
	return json.Unmarshal(column, value)
}

// judge works out the gates of a pending version, what stands against an approved one, and which reviews count.
func (v *Version) judge(row db.Standing) error {
	v.readAt = row.ReadAt
	v.revisionInForce = row.RevisionInForce
	var champion contender
	if err := errors.Join(
		decodeIfAny(row.Gates, &v.Gates), decodeIfAny(row.Reviews, &v.reviews), decodeIfAny(row.LastDecision, &v.lastDecision),
		decodeIfAny(row.Loosenings, &v.Loosened), decodeIfAny(row.Champion, &champion), decodeIfAny(row.HighFindings, &v.highFindings),
		decodeIfAny(row.LastExternalDecision, &v.lastDecision), // it covers those on the model.json, so it comes after
	); err != nil {
		return err
	}
	switch v.State {
	case Pending:
		v.Gates, v.against = v.contender().gatesAgainst(champion, v.Policy.Gates)
		v.comparison = v.contender().comparedWith(champion)
		v.Gates = slices.Concat(v.Gates, stopObjection(v.lastDecision), looseningObjection(v.Loosened, v.Contributors))
		v.Objections = findingsObjection(v.highFindings)
		v.Basis = v.basisOf(v.ToOverride(), v.against)
		v.Approvers = reviewers(v.waitingReviews(Approve, v.Basis))
		v.ApprovalsNeeded = v.Policy.Approvals - len(v.Approvers)
	case Approved:
		v.Objections = slices.Concat(stopObjection(v.lastDecision), alertObjection(row.RedAlerts), findingsObjection(v.highFindings))
		v.Basis = v.basisOf(v.ToOverride(), 0)
	}
	for _, r := range v.reviews {
		if r.Decision == Approve && v.hadEffect(r) {
			v.Approvers = append(v.Approvers, r.Reviewer)
		}
		if decisions[r.Decision].endorses && v.hadEffect(r) {
			v.Overridden = access.Union(v.Overridden, r.FailedGates)
		}
		switch {
		case r.Conditions == "":
		case v.isVoid(r):
			v.VoidConditions = append(v.VoidConditions, VoidCondition{r.Conditions, r.Reviewer, r.CreatedAt})
		case !slices.Contains(v.Conditions, r.Conditions):
			v.Conditions = append(v.Conditions, r.Conditions)
		}
	}
	return nil
}

func (r Review) stops() bool { return r.Decision == Reject || r.Decision == Revoke }

func firstAmong(names, others []string) (string, bool) {
	for _, name := range names {
		if slices.Contains(others, name) {
			return name, true
		}
	}
	return "", false
}

// basisOf names what a validator decides on: the model, the policy, and what there is to override.
// It leaves out the wording of the gates, which an upgrade may change.
func (v Version) basisOf(judged []gates.Gate, against int) string {
	failed := gates.Failures(judged)
	if len(failed) == 0 {
		against = 0
	}
	var stop int64
	if v.lastDecision.stops() {
		stop = v.lastDecision.ID
	}
	if slices.Contains(failed, findingsGate) {
		for _, f := range v.highFindings {
			failed = append(failed, fmt.Sprint(f.ID))
		}
	}
	return hash(fmt.Appendln(nil, v.SHA256, v.Version, v.revisionInForce, v.settledBy, stop, against, failed))[:16]
}

// countsTowards reports whether a review is one of those for a decision made at a moment.
// A review that release 0.1.0 recorded has no basis, and is bound by its policy alone.
func (r Review) countsTowards(decision string, policy int, basis string, at time.Time) bool {
	lapsed := r.ExpiresAt != nil && !r.ExpiresAt.After(at)
	return r.Decision == decision && r.Policy == policy && (r.Basis == basis || r.Basis == "") && !lapsed
}

// waitingReviews returns the reviews that wait for others to give the same decision on the same basis.
func (v Version) waitingReviews(decision, basis string) (waiting []Review) {
	for _, r := range v.reviews {
		if r.ID > v.settledBy && r.countsTowards(decision, v.revisionInForce, basis, v.readAt) {
			waiting = append(waiting, r)
		}
	}
	return waiting
}

// hadEffect reports whether a review is one of those by which a decision took effect.
func (v Version) hadEffect(r Review) bool {
	return r.TookEffect || slices.ContainsFunc(v.reviews, func(last Review) bool {
		return last.TookEffect && last.ID > r.ID && r.countsTowards(last.Decision, last.Policy, last.Basis, last.CreatedAt)
	})
}

// isVoid reports whether a review neither had effect nor waits for others.
func (v Version) isVoid(r Review) bool {
	basis := v.Basis
	if r.Decision == Replace {
		basis = r.Basis // the alias may come back to the version that it was about
	}
	waits := v.State == decisions[r.Decision].from &&
		slices.ContainsFunc(v.waitingReviews(r.Decision, basis), func(other Review) bool { return other.ID == r.ID })
	return !waits && !v.hadEffect(r)
}

func reviewers(reviews []Review) (names []string) {
	for _, r := range reviews {
		names = append(names, r.Reviewer)
	}
	return names
}

// involvementOf says how a user had a hand in the version, in person or through their credential, or returns "".
func (v Version) involvementOf(by access.User) string {
	if slices.Contains(v.Contributors, by.Name) {
		return fmt.Sprintf("%s had a hand in the data, spec or run of version %d", by.Name, v.Version)
	}
	if issuer, ok := firstAmong(by.Issuers, v.Contributors); ok {
		return fmt.Sprintf("%s had a hand in version %d, and the token or link that %s is using came from them "+
			"(a password, or a token issued after signing in by one, would not)", issuer, v.Version, by.Name)
	}
	return ""
}

// Independent reports whether a user had no hand in the version, and holds no credential from one who had.
func (v Version) Independent(by access.User) bool { return v.involvementOf(by) == "" }
