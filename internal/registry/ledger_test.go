package registry_test

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/registry"
)

// This file is the property test's own model of docs/guides/governance.md. It shares no logic with the
// registry. It keeps what each user did and saw, and judges each change that the registry then shows.

const never = math.MaxInt

// rules is the part of a policy that the sequences edit.
type rules struct {
	approvals, termDays int
	minAUC              float64
	routine             bool
}

func (r rules) looserThan(before rules) bool {
	longer := before.termDays != 0 && (r.termDays == 0 || r.termDays > before.termDays)
	return r.approvals < before.approvals || r.minAUC < before.minAUC || longer || r.routine && !before.routine
}

// fittedModel is a model.json. The same id is the same bytes.
type fittedModel struct {
	id       int
	auc      float64
	reversed bool // fitted with 0 and 1 swapped
}

// conditions is the state of the data and the method, at a run.
type conditions struct {
	dataVersion, unusualUploads, settings, engine int
	reversed                                      bool
	meanPD                                        float64
}

// sight is what a validator reads before deciding.
type sight struct {
	revision   int
	objections []string
}

// vote is an endorsement that the registry accepted.
type vote struct {
	by, decision string
	saw          sight
	override     bool
	ends         int // a day
}

// entry is a version.
type entry struct {
	number int
	fittedModel
	conditions
	scheduled, finding bool
	contributors       []string
	paired             map[int]bool // the versions that its run tested it against

	state             string
	began, ends       int // of its approval, in days
	approvers         int // people, of the version that it descends from
	reviewed          *entry
	alerted           bool
	votes             []vote
	mayReplace        map[int]bool
	ranAgainst        *entry
	servedBy          map[string]bool // the aliases that have pointed at it
	stopOverridden    bool
	loosenedByOwnHand bool
}

type ledger struct {
	today    int
	rules    rules
	revision int
	setBy    string
	proposed map[string]rules // under the present revision
	loosened []string         // who agreed to loosen since people last approved

	versions  []*entry
	aliases   map[string]*entry
	stopped   map[int]string // rejected or revoked, by model
	stoppedAt bool           // the last decision by people was to stop a version
}

func (l *ledger) pendingHand(name string) bool {
	return slices.ContainsFunc(l.versions, func(e *entry) bool {
		return e.state == registry.Pending && slices.Contains(e.contributors, name)
	})
}

// aucOn is a model's AUC on the data of a run.
func (e *entry) aucOn(run *entry) float64 {
	if e.fittedModel.reversed != run.conditions.reversed {
		return 1 - e.auc
	}
	return e.auc
}

// worseThan compares two versions on the later one's data, or else each on its own.
func (e *entry) worseThan(other *entry) bool {
	switch {
	case other == nil || other.state == registry.Revoked:
		return false
	case e.paired[other.number]:
		return e.auc < other.aucOn(e)
	case other.paired[e.number]:
		return e.aucOn(other) < other.auc
	}
	return e.auc < other.auc
}

// look returns what stands against approving or renewing a version now.
func (l *ledger) look(e *entry) sight {
	s := sight{revision: l.revision}
	object := func(holds bool, name string) {
		if holds {
			s.objections = append(s.objections, name)
		}
	}
	object(l.stopped[e.id] != "", "stopped")
	if e.state != registry.Pending {
		object(e.alerted, "alert")
		return s
	}
	object(e.auc < l.rules.minAUC, "auc")
	object(e.loosenedByOwnHand, "loosened")
	if champion := l.aliases[registry.Champion]; e.worseThan(champion) {
		object(true, fmt.Sprint("worse than ", champion.number))
	}
	return s
}

// quorum returns the votes for a decision that were given knowing all that stands against it, or an error if too few were.
func (l *ledger) quorum(e *entry, decision string, objections []string) ([]vote, error) {
	byName := map[string]vote{}
	for _, v := range e.votes {
		unseen := slices.ContainsFunc(objections, func(o string) bool { return !v.override || !slices.Contains(v.saw.objections, o) })
		if v.decision == decision && v.saw.revision == l.revision && !unseen && v.ends > l.today {
			byName[v.by] = v
		}
	}
	if len(byName) < l.rules.approvals {
		return nil, fmt.Errorf("rule 1: to %s version %d over %q takes %d people, and %d agreed",
			decision, e.number, objections, l.rules.approvals, len(byName))
	}
	return slices.Collect(maps.Values(byName)), nil
}

// endorse checks an approval or a renewal by people that has taken effect, and sets the latest day on which it may end.
func (l *ledger) endorse(e *entry, decision string) error {
	objections := l.look(e).objections
	votes, err := l.quorum(e, decision, objections)
	if err != nil {
		return err
	}
	ends := l.policyEnd()
	// More may have agreed than the registry counted, so only what any quorum of them allows is sure.
	slices.SortFunc(votes, func(a, b vote) int { return b.ends - a.ends })
	ends = min(ends, votes[l.rules.approvals-1].ends)
	if decision == registry.Renew && ends == never {
		ends = l.today + max(e.ends-e.began, longestPilot)
	}
	e.began = l.today
	e.ends = ends
	e.votes = slices.DeleteFunc(e.votes, func(v vote) bool { return v.decision == decision })
	if decision == registry.Approve {
		if champion := l.aliases[registry.Champion]; e.worseThan(champion) {
			e.mayReplace[champion.number] = true
		}
		e.approvers = l.rules.approvals
		e.reviewed = e
		delete(l.stopped, e.id)
		l.stoppedAt = false
		l.loosened = nil
	}
	return nil
}

func (l *ledger) policyEnd() int {
	if l.rules.termDays == 0 {
		return never
	}
	return l.today + l.rules.termDays
}

// whatHappened gives a reason for a person to look at a run, or "" for a month in which nothing happened.
func (l *ledger) whatHappened(e *entry) string {
	before := l.aliases[registry.Champion]
	if !e.scheduled || !l.rules.routine || before == nil || before.state != registry.Approved {
		return "no routine approval was due"
	}
	moved := func(from *entry, limit float64) bool { return math.Abs(e.meanPD/from.meanPD-1) > limit }
	alerted := slices.ContainsFunc(l.versions, func(v *entry) bool { return v.alerted && v.number >= before.reviewed.number })
	for reason, happened := range map[string]bool{
		"0 and 1 were swapped":         e.conditions.reversed != before.conditions.reversed,
		"an upload was unusual":        e.unusualUploads != before.unusualUploads,
		"the settings changed":         e.settings != before.settings,
		"the engine changed":           e.engine != before.engine,
		"the mean PD moved":            moved(before, 0.1) || moved(before.reviewed, 0.25),
		"there is a new finding":       e.finding && !before.finding,
		"a gate failed":                len(l.look(e).objections) > 0,
		"the AUC leapt":                e.auc > before.auc+0.05,
		"it was not tested":            e.ranAgainst != before,
		"an outcome alert is red":      alerted,
		"a version was stopped":        l.stoppedAt,
		"its author set the policy":    slices.Contains(e.contributors, l.setBy),
		"the policy needs more people": before.approvers < l.rules.approvals,
	} {
		if happened {
			return reason
		}
	}
	return ""
}

// setRules checks a change of the policy that has taken effect.
func (l *ledger) setRules(now rules, by string) error {
	if now.looserThan(l.rules) {
		var agreed []string
		for name, proposed := range l.proposed {
			if proposed == now && !l.pendingHand(name) {
				agreed = append(agreed, name)
			}
		}
		if len(agreed) < l.rules.approvals {
			return fmt.Errorf("rule 1: loosening %+v to %+v takes %d people, and %q agreed", l.rules, now, l.rules.approvals, agreed)
		}
		l.loosened = append(l.loosened, agreed...)
	}
	l.rules = now
	l.revision++
	l.setBy = by
	clear(l.proposed)
	return nil
}

// objectionsToMove returns what stands against pointing an alias at a version.
func (l *ledger) objectionsToMove(alias string, e *entry) (objections []string) {
	present := l.aliases[alias]
	if present != nil && present.id == e.id && present.state == registry.Approved {
		return nil
	}
	if e.worseThan(present) && !e.mayReplace[present.number] {
		objections = append(objections, fmt.Sprint("worse than ", present.number))
	}
	if l.stopped[e.id] != "" && !e.stopOverridden {
		objections = append(objections, "stopped")
	}
	return objections
}

// move checks the move of an alias, other than a rollback, that has taken effect.
func (l *ledger) move(alias string, e *entry) error {
	objections := l.objectionsToMove(alias, e)
	if objections == nil {
		return nil
	}
	if _, err := l.quorum(e, registry.Replace, objections); err != nil {
		return err
	}
	if present := l.aliases[alias]; present != nil {
		e.mayReplace[present.number] = true
	}
	e.stopOverridden = e.stopOverridden || slices.Contains(objections, "stopped")
	return nil
}

// stop notes a rejection or a revocation.
func (l *ledger) stop(e *entry, state string) {
	l.stopped[e.id] = state
	l.stoppedAt = true
	for _, other := range l.versions {
		if other.id == e.id {
			other.stopOverridden = false
		}
	}
}
