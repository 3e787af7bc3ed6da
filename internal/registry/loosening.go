package registry

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/ballast-risk/ballast/internal/engine/gates"
	"github.com/ballast-risk/ballast/internal/engine/words"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/audit"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
	"github.com/ballast-risk/ballast/internal/registry/db"
)

// Loosening is a revision of a policy that asks less than the one before.
type Loosening struct {
	Revision int       `json:"revision"`
	Keys     []string  `json:"keys"`
	AgreedBy []string  `json:"agreed_by"`
	SetAt    time.Time `json:"set_at"`
}

func (l Loosening) String() string {
	return fmt.Sprintf("Revision %d of the policy loosened %s, as %s agreed on %s.",
		l.Revision, words.List(l.Keys), words.List(l.AgreedBy), words.Moment(l.SetAt))
}

// Proposal is looser rules that wait for more validators to send the same.
type Proposal struct {
	ID              int64    `json:"id"`
	Rules           Rules    `json:"rules"`
	Loosens         []string `json:"loosens"`
	AgreedBy        []string `json:"agreed_by"`
	ApprovalsNeeded int      `json:"approvals_needed"`
}

// looserThan names the keys in which r asks less than before. The days of warning ask nothing of a version.
func (r Rules) looserThan(before Rules) (keys []string) {
	for _, key := range r.Gates.LooserThan(before.Gates) {
		keys = append(keys, "gates."+key)
	}
	if r.Approvals < before.Approvals {
		keys = append(keys, "approvals")
	}
	if gates.LimitRaised(before.ExpiresAfterDays, r.ExpiresAfterDays) {
		keys = append(keys, "expires_after_days")
	}
	if r.Routine.Approve && !before.Routine.Approve {
		keys = append(keys, "routine.approve")
	}
	if r.Routine.Approve && r.Routine.Alias != "" && r.Routine.Alias != before.Routine.Alias {
		keys = append(keys, "routine.alias")
	}
	for _, key := range r.Monitoring.LooserThan(before.Monitoring) {
		keys = append(keys, "monitoring."+key)
	}
	return keys
}

// proposalsOn returns what waits to replace a revision. Only a validator's latest
// agreement counts, and none does while they have a hand in a pending version.
func proposalsOn(ctx context.Context, q *db.Queries, name string, p Policy) (all []Proposal, err error) {
	rows, err := q.Agreements(ctx, db.AgreementsParams{Model: name, Revision: p.Revision})
	if err != nil {
		return nil, err
	}
	for _, row := range rows {
		proposed, err := policyOf(db.Policy{Rules: row.Rules})
		if err != nil {
			return nil, err
		}
		i := indexOfRules(all, proposed.Rules)
		if i < 0 {
			i = len(all)
			all = append(all, Proposal{ID: row.ID, Rules: proposed.Rules, Loosens: proposed.looserThan(p.Rules)})
		}
		all[i].AgreedBy = append(all[i].AgreedBy, row.AgreedBy)
		all[i].ApprovalsNeeded = max(p.Approvals-len(all[i].AgreedBy), 1)
	}
	return all, nil
}

func indexOfRules(all []Proposal, rules Rules) int {
	return slices.IndexFunc(all, func(p Proposal) bool { return bytes.Equal(p.Rules.encode(), rules.encode()) })
}

// loosen records a validator's agreement to looser rules, and puts them in force once they
// have as many as the present policy asks for an approval. It returns the policy in force.
func (c *change) loosen(ctx context.Context, by access.User, name string, present Policy, rules Rules) (Policy, error) {
	keys := rules.looserThan(present.Rules)
	pending, err := c.PendingContributors(ctx, name)
	if err != nil {
		return present, err
	}
	for _, row := range pending {
		v := Version{Version: row.Version, ForStaff: ForStaff{Contributors: row.Contributors}}
		if involvement := v.involvementOf(by); involvement != "" {
			return present, refusal.Forbidden.Errorf("%s. While that version is pending, another validator must loosen %s", involvement, words.List(keys))
		}
	}
	proposals, err := proposalsOn(ctx, c.Queries, name, present)
	if err != nil {
		return present, err
	}
	var earlier []string
	if i := indexOfRules(proposals, rules); i >= 0 {
		earlier = proposals[i].AgreedBy
	}
	agreed := access.Union(earlier, []string{by.Name})
	if len(agreed) >= present.Approvals {
		return c.setPolicy(ctx, name, Policy{Revision: present.Revision + 1, Rules: rules, SetBy: by.Name, Loosened: keys, AgreedBy: agreed})
	}
	if !slices.Contains(earlier, by.Name) {
		id, err := c.CreateAgreement(ctx, db.CreateAgreementParams{Model: name, Revision: present.Revision, Rules: rules.encode(), AgreedBy: by.Name})
		if err != nil {
			return present, err
		}
		subject := policySubject(name, present.Revision)
		c.add(event{
			actor: by.Name, action: "policy.proposed", subject: subject,
			detail: audit.Detail{"rules": rules, "loosens": keys}, wrote: []string{fmt.Sprint(subject, "/agreements/", id)},
		})
	}
	present.Waiting = true
	present.Proposals, err = proposalsOn(ctx, c.Queries, name, present)
	return present, err
}
