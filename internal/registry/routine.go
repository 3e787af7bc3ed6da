package registry

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ballast-risk/ballast/internal/engine/gates"
	"github.com/ballast-risk/ballast/internal/engine/words"
	"github.com/ballast-risk/ballast/internal/platform/access"
)

// routinePrecedent returns the approved version that a draft merely retrains, if the
// policy lets it through. Where that was in question, held says why it does not.
func (c *change) routinePrecedent(ctx context.Context, d Draft) (precedent *Version, held string, err error) {
	p, err := currentPolicy(ctx, c.Queries, d.Name)
	if err != nil || !p.Routine.Approve || !d.Scheduled {
		return nil, "", err
	}
	champion, err := aliasTarget(ctx, c.Queries, d.Name, Champion)
	if err != nil {
		return nil, "", err
	}
	before, err := aliasTarget(ctx, c.Queries, d.Name, cmp.Or(p.Routine.Alias, Champion))
	if err != nil {
		return nil, "", err
	}
	if before.Version == 0 {
		before = champion
	}
	if held = d.reasonForReview(p, before, champion); held != "" {
		return nil, held, nil
	}
	return &before, "", nil
}

// reasonForReview returns the first reason for a person to look at the draft, or "".
func (d Draft) reasonForReview(p Policy, before, champion Version) string {
	failed, added := gates.Failures(gates.Check(p.Gates, d.Evidence)), newInputs(before.Evidence, d.Evidence)
	switch {
	case d.Lineage.Parent != 0:
		return "It is an online update."
	case slices.Contains(d.Contributors, p.SetBy):
		return fmt.Sprintf("The policy was set by %s, who had a hand in this version.", p.SetBy)
	case before.Version == 0:
		return "There is no champion for it to be a retrain of."
	case before.State != Approved:
		return fmt.Sprintf("Version %d, which it would follow, is %s.", before.Version, before.State)
	case d.Lineage.SpecSHA256 != before.Lineage.SpecSHA256:
		return fmt.Sprintf("Its spec is not that of version %d.", before.Version)
	case d.Lineage.DatasetVersion < before.Lineage.DatasetVersion:
		return fmt.Sprintf("Its data is older than that of version %d.", before.Version)
	case champion.wasApproved() && champion.Version != championVersion(d.Evidence):
		return "The champion changed while the run was ending."
	case len(failed) > 0:
		return fmt.Sprintf("It failed %s: %s.", words.Count(len(failed), "gate"), words.List(failed))
	case len(added) > 0:
		return fmt.Sprintf("It needs %s, which version %d does not.", words.List(added), before.Version)
	}
	return ""
}

// approveRoutine approves a routine retrain on its precedent's conditions, and for
// no longer: otherwise a chain of retrains would never come before a person again.
func (c *change) approveRoutine(ctx context.Context, v, precedent Version) error {
	review, err := c.review(ctx, access.Runner, v, v.Policy, Verdict{
		Decision: Approve, Conditions: strings.Join(precedent.Conditions, "\n"), ExpiresAt: precedent.ExpiresAt,
		Comment: fmt.Sprintf("A routine retrain of version %d, let through by revision %d of the policy, which %s set.",
			precedent.Version, v.Policy.Revision, v.Policy.SetBy),
	})
	if err == nil {
		err = c.applyDecision(ctx, v, v.Policy, review, nil)
	}
	alias := v.Policy.Routine.Alias
	if err != nil || alias == "" {
		return err
	}
	v.State = Approved
	return c.move(ctx, access.Runner, alias, v, Guards{}, false)
}
