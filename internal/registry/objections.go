package registry

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ballast-risk/ballast/internal/engine/gates"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

// An objection stands against a version for a reason that is not in its run's evidence.
// It has the form of a failed gate, and is overridden as one is.

// ToOverride returns what an approval or a renewal of the version must give its reason to override.
func (v Version) ToOverride() []gates.Gate { return failedOf(slices.Concat(v.Gates, v.Objections)) }

func failedOf(all []gates.Gate) []gates.Gate {
	return slices.DeleteFunc(slices.Clone(all), func(g gates.Gate) bool { return g.Status != gates.Failed })
}

var objectionTitles = map[string]string{
	"stopped": "Earlier decision", "loosened": "Loosened policy", "outcome_alert": "Red outcome alert", findingsGate: "Open high finding",
}

func objection(name, format string, args ...any) []gates.Gate {
	return []gates.Gate{{Name: name, Title: objectionTitles[name], Status: gates.Failed, Detail: fmt.Sprintf(format, args...)}}
}

// stopObjection objects to a model.json whose last decision was a rejection or a revocation.
func stopObjection(last Review) []gates.Gate {
	if !last.stops() {
		return nil
	}
	return objection("stopped", "The same model.json was %s as version %d, by %s on %s: %.300q.",
		decisions[last.Decision].done, last.Version, last.Reviewer, words.Moment(last.CreatedAt), last.Comment)
}

// looseningObjection objects to a policy that was loosened, before the run, by someone who had a hand in the version.
func looseningObjection(all []Loosening, contributors []string) []gates.Gate {
	for _, l := range all {
		if name, ok := firstAmong(l.AgreedBy, contributors); ok {
			return objection("loosened", "%s had a hand in it, and agreed to loosen %s in revision %d of the policy.",
				name, words.List(l.Keys), l.Revision)
		}
	}
	return nil
}

func alertObjection(messages []string) []gates.Gate {
	if len(messages) == 0 {
		return nil
	}
	return objection("outcome_alert", "%s", strings.Join(messages, " "))
}

// findingsObjection objects to any version of a model that has open high findings.
func findingsObjection(high []Finding) []gates.Gate {
	if len(high) == 0 {
		return nil
	}
	var sentences []string
	for _, f := range high {
		sentences = append(sentences, fmt.Sprintf("Finding %d is high and open: %q.", f.ID, f.Title))
	}
	return objection(findingsGate, "%s", strings.Join(sentences, " "))
}

func joinDetails(failed []gates.Gate) string {
	var all []string
	for _, g := range failed {
		all = append(all, g.Detail)
	}
	return strings.Join(all, " ")
}
