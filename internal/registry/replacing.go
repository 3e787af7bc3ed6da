package registry

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ballast-risk/ballast/internal/engine/gates"
	"github.com/ballast-risk/ballast/internal/engine/usererr"
	"github.com/ballast-risk/ballast/internal/engine/words"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
)

// championGate is the gate that says whether a version may take another's place.
const championGate = "champion"

// contender is what it takes to compare one version with another. Its Version is 0 for none.
type contender struct {
	Version     int                `json:"version"`
	SHA256      string             `json:"sha256"`
	Evidence    gates.Evidence     `json:"evidence"`
	Comparisons []gates.Comparison `json:"comparisons"`
}

func (v Version) contender() contender {
	return contender{v.Version, v.SHA256, v.Evidence, v.comparisons}
}

// comparisonWith returns the one that c's run made with a version, or nil.
func (c contender) comparisonWith(version int) *gates.Comparison {
	if c.Evidence.Champion != nil && c.Evidence.Champion.Version == version {
		return c.Evidence.Champion
	}
	if i := slices.IndexFunc(c.Comparisons, func(other gates.Comparison) bool { return other.Version == version }); i >= 0 {
		return &c.Comparisons[i]
	}
	return nil
}

// comparedWith returns all that is known of how c differs from another version, or nil if that is none.
func (c contender) comparedWith(other contender) *gates.Comparison {
	if tested := c.comparisonWith(other.Version); tested != nil || other.Version == 0 {
		return tested
	}
	found := &gates.Comparison{Version: other.Version, Untested: "no run has tried the two on the same rows"}
	if theirs := other.comparisonWith(c.Version); theirs != nil && theirs.Test != nil {
		found = reversed(*theirs.Test, other.Version)
	}
	found.Added, found.Removed, found.SignFlips = gates.Changes(other.Evidence.Variables, c.Evidence.Variables)
	return found
}

func (c contender) check(p gates.Policy, with *gates.Comparison) []gates.Gate {
	c.Evidence.Champion = with
	return gates.Check(p, c.Evidence)
}

// gatesAgainst judges c as if present had been the champion when its run ended, and returns
// the version that it was compared with. With no present version, its run's champion stands.
func (c contender) gatesAgainst(present contender, p gates.Policy) (all []gates.Gate, against int) {
	if present.Version == 0 {
		if c.Evidence.Champion != nil {
			against = c.Evidence.Champion.Version
		}
		return gates.Check(p, c.Evidence), against
	}
	if tested := c.comparisonWith(present.Version); tested != nil {
		return c.check(p, tested), present.Version
	}
	if p.Champion == gates.Any {
		return c.check(p, nil), present.Version
	}
	if theirs := present.comparisonWith(c.Version); theirs != nil && theirs.Test != nil {
		return c.check(p, reversed(*theirs.Test, present.Version)), present.Version
	}
	all = c.check(p, &gates.Comparison{Version: present.Version})
	i := slices.IndexFunc(all, func(g gates.Gate) bool { return g.Name == championGate })
	all[i].Status, all[i].Detail = c.unpairedAgainst(present, p)
	return all, present.Version
}

// reversed returns a paired test as its champion sees it.
func reversed(t gates.Test, challenger int) *gates.Comparison {
	opposite := map[string]string{gates.Better: gates.Worse, gates.Worse: gates.Better, gates.Level: gates.Level}
	var cutoffs []gates.Cutoff
	for _, cut := range t.Cutoffs {
		cutoffs = append(cutoffs, gates.Cutoff{PD: cut.PD, Champion: cut.Challenger, Challenger: cut.Champion})
	}
	return &gates.Comparison{Version: challenger, Test: &gates.Test{
		Period: t.Period, Rows: t.Rows, Metric: t.Metric, P: t.P, Result: opposite[t.Result],
		Challenger: t.Champion, Champion: t.Challenger, Cutoffs: cutoffs,
		Gain: gates.Figure{Value: -t.Gain.Value, Low: -t.Gain.High, High: -t.Gain.Low},
	}}
}

// unpairedAgainst compares two versions that no run tested on the same rows, each on its own holdout.
// Their intervals are too wide to excuse a fall, so any fall beyond the margin fails.
func (c contender) unpairedAgainst(present contender, p gates.Policy) (status, detail string) {
	if c.SHA256 == present.SHA256 && p.Champion != gates.Better {
		return gates.Passed, fmt.Sprintf("It has the same model.json as version %d.", present.Version)
	}
	untested := fmt.Sprintf("No run tested it against version %d on the same rows", present.Version)
	metric, ours := holdoutFigure(c.Evidence)
	theirMetric, theirs := holdoutFigure(present.Evidence)
	if metric == "" || metric != theirMetric || p.Champion == gates.Better {
		return gates.Failed, untested + ": run the experiment again."
	}
	status = gates.Passed
	if ours < theirs-p.ChampionMargin {
		status = gates.Failed
	}
	return status, fmt.Sprintf("%s. On their own holdouts its %s is %s and that version's is %s; it must not be lower by more than %g.",
		untested, metric, words.Digits(ours, 4), words.Digits(theirs, 4), p.ChampionMargin)
}

// holdoutFigure returns the holdout's AUC or R2, and which that is, or "" if it has neither.
func holdoutFigure(e gates.Evidence) (metric string, value float64) {
	switch h := e.Holdout; {
	case h != nil && !e.Numeric && h.AUC != nil:
		return "AUC", h.AUC.Value
	case h != nil && e.Numeric && h.R2 != nil:
		return "R2", *h.R2
	}
	return "", 0
}

// failuresAgainst returns the gates that c fails only for taking the place of present.
// A revoked version sets no standard, so that it can be replaced at once.
func (c contender) failuresAgainst(present Version, p gates.Policy) []gates.Gate {
	if !present.wasApproved() {
		return nil
	}
	judged, _ := c.gatesAgainst(present.contender(), p)
	anyway := gates.Failures(c.check(p, nil))
	return slices.DeleteFunc(failedOf(judged), func(g gates.Gate) bool { return slices.Contains(anyway, g.Name) })
}

// isOverridden reports whether enough validators have agreed that the version may replace another, despite some gates.
func (v Version) isOverridden(failed []gates.Gate, present int) bool {
	return slices.ContainsFunc(v.reviews, func(r Review) bool {
		missed := slices.ContainsFunc(failed, func(g gates.Gate) bool { return !slices.Contains(r.FailedGates, g.Name) })
		stoppedSince := v.lastDecision.stops() && v.lastDecision.ID > r.ID
		return r.TookEffect && r.Against == present && !missed && !stoppedSince
	})
}

// agreeToReplace compares a version with the one that it would replace, by the policy in force. If it
// falls short, the target's override is recorded, and needed is how many more validators must give one.
func (c *change) agreeToReplace(ctx context.Context, by access.User, v, present Version, target Target) (needed int, err error) {
	p, err := currentPolicy(ctx, c.Queries, v.Name)
	if err != nil || present.SHA256 == v.SHA256 && present.State == Approved {
		return 0, err
	}
	failed := slices.Concat(v.contender().failuresAgainst(present, p.Gates), stopObjection(v.lastDecision))
	if len(failed) == 0 || v.isOverridden(failed, present.Version) {
		return 0, nil
	}
	if strings.TrimSpace(target.Override) == "" {
		return 0, refusal.Conflict.Coded(usererr.GatesFailed, "override",
			"the alias cannot move to version %d. %s To move it all the same takes %s, each with a reason in `override`. "+
				"To return to an earlier version, roll the alias back",
			v.Version, joinDetails(failed), words.Count(p.Approvals, "independent validator"))
	}
	if err := v.mayDecide(by, Replace); err != nil {
		return 0, err
	}
	if target.From != present.Version {
		return 0, refusal.Conflict.Coded(usererr.StaleReview, "from",
			"an override must name the version that it replaces: if that is the one that you compared, give `from=%d`", present.Version)
	}
	verdict := Verdict{Decision: Replace, Override: target.Override}
	if err := verdict.checkLength(); err != nil {
		return 0, err
	}
	r, err := c.decide(ctx, by.Name, v, p, verdict, grounds{v.basisOf(failed, present.Version), failed, present.Version})
	return r.ApprovalsNeeded, err
}
