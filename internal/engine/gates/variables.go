package gates

import (
	"slices"
	"strings"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/names"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

// gatherLeaks lists the model's variables that have a leak notice, and those that the spec vouches for.
func gatherLeaks(r *record.Result) (leaks, known []string) {
	for _, n := range r.Notices {
		if n.Code == features.CodeLeak && slices.Contains(r.Selected.Variables, n.Column) && !slices.Contains(leaks, n.Column) {
			leaks = append(leaks, n.Column)
		}
	}
	for _, name := range slices.Concat(r.Selected.Variables, r.Spec.Derived().Origins(r.Selected.Variables...)) {
		if r.Spec.Features.Rules[name].KnownAtDecision && !slices.Contains(known, name) {
			known = append(known, name)
		}
	}
	return leaks, known
}

func leaks(p Policy, e Evidence) verdict {
	declared := ""
	if len(e.KnownAtDecision) > 0 {
		declared = " Known at the decision on the modeller's word alone: " + words.List(e.KnownAtDecision) + "."
	}
	switch {
	case p.AllowLeaks:
		return verdict{NotApplicable, notAsked.detail + declared}
	case len(e.Leaks) > 0:
		return passIf(false, "The model uses %s, which may give the outcome away; the report's notices say why.%s",
			words.List(e.Leaks), declared)
	}
	return verdict{Passed, "None of its variables has a leak notice." + declared}
}

func protected(p Policy, e Evidence) verdict {
	var allowed, refused []string
	for _, name := range e.columns() {
		switch {
		case !names.Protected(name):
		case slices.Contains(p.AllowProtected, name):
			allowed = append(allowed, name)
		default:
			refused = append(refused, name)
		}
	}
	switch {
	case refused != nil:
		return passIf(false, "The model uses likely protected attributes that the policy does not allow: %s.", words.List(refused))
	case allowed != nil:
		return passIf(true, "The model uses likely protected attributes that the policy allows: %s.", words.List(allowed))
	}
	return verdict{Passed, "No variable is named like a protected attribute."}
}

// forbidden ignores case, so that a column is not let in by being spelt anew.
func forbidden(p Policy, e Evidence) verdict {
	if len(p.Forbidden) == 0 {
		return notAsked
	}
	var used []string
	for _, name := range e.columns() {
		forbids := func(pattern string) bool {
			return strings.EqualFold(pattern, name) || spec.Matches(strings.ToLower(pattern), strings.ToLower(name))
		}
		if slices.ContainsFunc(p.Forbidden, forbids) {
			used = append(used, name)
		}
	}
	if used != nil {
		return passIf(false, "The model uses %s, which the policy forbids.", words.List(used))
	}
	return passIf(true, "The model uses nothing that the policy forbids: %s.", words.List(p.Forbidden))
}
