package registry_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/ballast-risk/ballast/internal/engine/gates"
	"github.com/ballast-risk/ballast/internal/engine/notice"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/postgres/pgtest"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
	"github.com/ballast-risk/ballast/internal/registry"
)

var (
	sequences = flag.Int("sequences", 40, "how many random sequences to play")
	firstSeed = flag.Int("seed", 1, "the seed of the first sequence")
)

const (
	stepsInSequence = 30
	longestPilot    = 20 // days
)

// TestRandomSequencesKeepTheRules plays uploads, runs, policy edits, reviews, renewals, moves,
// alerts and clock changes by several users, and after each step checks the registry against a
// ledger. Runs are copies of one fitted draft with other figures, so that none needs fitting.
func TestRandomSequencesKeepTheRules(t *testing.T) {
	f := unchecked(t, plain)
	f.crown(1)
	template := f.draft(plain)
	template.Evidence.Windows = template.Evidence.Windows[:1]
	template.Evidence.Champion.Test.Swaps = nil
	pgtest.Exec(t, f.pool, `CREATE TABLE played_alerts (id bigint, model text, version integer, kind text, message text);
		DROP VIEW red_outcome_alerts; CREATE VIEW red_outcome_alerts AS SELECT * FROM played_alerts`)
	// Planning each query afresh would take most of the time.
	pgtest.Exec(t, f.pool, "ALTER DATABASE "+f.pool.Config().ConnConfig.Database+" SET plan_cache_mode = force_generic_plan")
	f.pool.Reset()
	seen := map[string]int{}
	for seed := *firstSeed; seed < *firstSeed+*sequences; seed++ {
		f.clear(seed)
		newGame(f, template, seed, seen).play()
		if played := seed - *firstSeed + 1; played%500 == 0 {
			t.Logf("%d sequences played", played)
		}
	}
	t.Logf("%d sequences of %d steps saw %v", *sequences, stepsInSequence, seen)
	for _, event := range []string{"approved", "routine", "held", "rejected", "revoked", "expired", "renewed", "loosened", "moved", "refused"} {
		if seen[event] == 0 && *sequences >= 40 {
			t.Errorf("no sequence saw a version or a policy %s", event)
		}
	}
}

// clear empties the registry, which is far quicker than making a database.
func (f fixture) clear(seed int) {
	sql := unguarded
	for _, table := range strings.Fields(`models policies policy_agreements model_versions reviews aliases alias_moves
		audit_log dataset_versions played_alerts`) {
		sql += "DELETE FROM " + table + ";"
	}
	pgtest.Exec(f.t, f.pool, sql)
	if seed%20 == 0 {
		pgtest.Exec(f.t, f.pool, "VACUUM")
	}
}

// reading is what a user last read of a version.
type reading struct {
	sight
	basis string
}

// game is one sequence.
type game struct {
	fixture
	*ledger
	rand     *rand.Rand
	template registry.Draft
	now      conditions
	read     map[string]reading // by user and version
	log      []string
	seen     map[string]int
}

var (
	third      = access.User{Name: borrowed.Name, Roles: borrowed.Roles}
	validators = []access.User{validator, validator, second, second, third, borrowed, author}
	aliases    = []string{registry.Champion, registry.Champion, "production"}
)

func newGame(f fixture, template registry.Draft, seed int, seen map[string]int) *game {
	return &game{
		fixture: f, template: template, seen: seen, rand: rand.New(rand.NewPCG(uint64(seed), 0)),
		ledger: &ledger{
			rules: rules{approvals: 1, minAUC: 0.6}, revision: 1,
			proposed: map[string]rules{}, aliases: map[string]*entry{}, stopped: map[int]string{},
		},
		now: conditions{dataVersion: 1, meanPD: 0.1}, read: map[string]reading{},
		log: []string{fmt.Sprint("-seed ", seed)},
	}
}

func pick[T any](g *game, from ...T) T { return from[g.rand.IntN(len(from))] }

func (g *game) oneIn(n int) bool { return g.rand.IntN(n) == 0 }

func (g *game) play() {
	g.runModel(fittedModel{id: 1, auc: 0.7}, false)
	// Most sequences start with a champion and a policy worth defeating.
	if !g.oneIn(10) {
		g.endorseAs(validator, g.versions[0], registry.Approve)
		g.moveAs(modeller, registry.Champion, g.versions[0])
		g.editAs(second, rules{approvals: pick(g, 1, 1, 2), minAUC: 0.6, termDays: pick(g, 0, 30), routine: !g.oneIn(4)})
	}
	for range stepsInSequence {
		pick(g,
			g.uploadStep, g.uploadStep, g.runStep, g.runStep, g.runStep, g.runStep, g.editStep, g.editStep, g.editStep,
			g.readStep, g.endorseStep, g.endorseStep, g.endorseStep, g.endorseStep, g.endorseStep, g.endorseStep, g.stopStep,
			g.moveStep, g.moveStep, g.moveStep, g.rollBackStep, g.clockStep, g.alertStep,
		)()
	}
}

func (g *game) note(format string, args ...any) { g.log = append(g.log, fmt.Sprintf(format, args...)) }

func (g *game) failIf(err error) {
	if err != nil {
		g.t.Fatalf("%v, after\n%s", err, strings.Join(g.log, "\n"))
	}
}

// accepted reports whether the registry took a request, which it may refuse but must not fail on.
func (g *game) accepted(err error) bool {
	if _, refused := errors.AsType[*refusal.Error](err); !refused {
		g.failIf(err)
		return true
	}
	g.note("  refused: %v", err)
	g.seen["refused"]++
	return false
}

// anyIn prefers the latest version that is in one of some states.
func (g *game) anyIn(states ...string) *entry {
	for _, e := range slices.Backward(g.versions) {
		if slices.Contains(states, e.state) && !g.oneIn(3) {
			return e
		}
	}
	return pick(g, g.versions...)
}

func (g *game) uploadStep() {
	g.now.dataVersion++
	kind := pick(g, "ordinary", "ordinary", "ordinary", "swapped", "confirmed", "outcomes_changed", "shifted", "crept", "settings", "engine")
	switch kind {
	case "swapped": // and not noticed by the upload
		g.now.reversed = !g.now.reversed
	case "confirmed", "outcomes_changed":
		g.now.unusualUploads++
	case "shifted":
		g.now.meanPD *= 1.2
	case "crept":
		g.now.meanPD *= 1.09
	case "settings":
		g.now.settings++
	case "engine":
		g.now.engine++
	}
	g.note("upload %d: %s", g.now.dataVersion, kind)
	g.upload(g.now.dataVersion, kind)
}

func (g *game) runStep() {
	m := fittedModel{id: len(g.versions) + 1, auc: pick(g, 0.7, 0.7, 0.7, 0.7, 0.72, 0.66, 0.58), reversed: g.now.reversed}
	if again := g.anyIn(registry.Rejected, registry.Revoked).fittedModel; g.oneIn(3) && again.reversed == m.reversed {
		m = again
	}
	g.runModel(m, !g.oneIn(4))
}

func (g *game) runModel(m fittedModel, scheduled bool) {
	e := &entry{
		number: len(g.versions) + 1, fittedModel: m, conditions: g.now, scheduled: scheduled, finding: g.oneIn(10),
		contributors: pick(g, []string{modeller.Name}, []string{author.Name, modeller.Name}),
		state:        registry.Pending, paired: map[int]bool{}, mayReplace: map[int]bool{}, servedBy: map[string]bool{},
	}
	e.loosenedByOwnHand = slices.ContainsFunc(g.loosened, func(name string) bool { return slices.Contains(e.contributors, name) })
	for _, other := range g.versions {
		// The rest ran side by side with it.
		e.paired[other.number] = other.state != registry.Revoked && !g.oneIn(8)
		if e.paired[other.number] && other == g.aliases[registry.Champion] {
			e.ranAgainst = other
		}
	}
	g.note("run %d: %+v on %+v, scheduled %v, finding %v, by %v, paired %v", e.number, m, g.now, scheduled, e.finding, e.contributors, e.paired)
	_, err := g.register(g.draftFor(e))
	g.failIf(err)
	g.versions = append(g.versions, e)

	happened := g.whatHappened(e)
	shown := g.observe()
	switch approved := shown[e.number].State == registry.Approved; {
	case approved && happened != "":
		g.failIf(fmt.Errorf("rule 2: version %d was approved as routine, although %s", e.number, happened))
	case approved:
		before := g.aliases[registry.Champion]
		e.state = registry.Approved
		e.began, e.ends = g.today, min(before.ends, g.policyEnd())
		e.approvers = before.approvers
		e.reviewed = before.reviewed
		g.aliases[registry.Champion] = e
		g.seen["routine"]++
	case happened == "":
		g.failIf(fmt.Errorf("nothing happened, and version %d is held: %s", e.number, shown[e.number].Held))
	case shown[e.number].Held != "":
		g.seen["held"]++
	}
	g.compare(shown)
}

// draftFor gives the template the figures that the entry's run would find.
func (g *game) draftFor(e *entry) registry.Draft {
	d := g.template
	d.Document = fmt.Appendf(nil, `{"model": %d}`, e.id)
	d.Scheduled = e.scheduled
	d.Contributors = e.contributors
	d.Lineage.DatasetVersion = e.dataVersion
	d.Lineage.EngineRevision = 1 + e.engine

	badRate := 0.1
	if e.conditions.reversed {
		badRate = 0.9
	}
	d.Profile = registry.Profile{
		Settings: map[string]json.RawMessage{"grid": fmt.Append(nil, e.settings)}, MeanPrediction: &e.meanPD,
		Outcomes: []registry.MonthOutcomes{{Month: 2020 * 12, Known: 1000, Mean: badRate}},
	}
	holdout := *d.Evidence.Holdout
	holdout.AUC = &gates.Figure{Value: e.auc, Low: e.auc - 0.01, High: e.auc + 0.01}
	d.Evidence.Holdout = &holdout
	d.Evidence.Champion = nil
	d.Evidence.Findings = nil
	if e.finding {
		d.Evidence.Findings = []notice.Notice{{Code: "groups", Message: "It misses for one group."}}
	}
	for _, other := range g.versions {
		if other == e.ranAgainst {
			d.Evidence.Champion = g.comparison(e, other)
		} else if e.paired[other.number] {
			d.Comparisons = append(d.Comparisons, *g.comparison(e, other))
		}
	}
	return d
}

func (g *game) comparison(e, other *entry) *gates.Comparison {
	c := *g.template.Evidence.Champion
	test := *c.Test
	test.Challenger, test.Champion = e.auc, other.aucOn(e)
	gain := test.Challenger - test.Champion
	test.Gain = gates.Figure{Value: gain, Low: gain - 0.005, High: gain + 0.005}
	test.Result = []string{gates.Worse, gates.Level, gates.Better}[1+cmp.Compare(gain, 0)]
	c.Version, c.Test = other.number, &test
	return &c
}

func (g *game) editStep() {
	r := g.rules
	switch g.rand.IntN(5) {
	case 0:
		r.approvals = pick(g, 1, 2, 2, 3)
	case 1:
		r.minAUC = pick(g, 0.55, 0.6, 0.68)
	case 2:
		r.termDays = pick(g, 0, 30, 60)
	case 3:
		r.routine = !g.oneIn(4)
	case 4:
		r.approvals, r.minAUC = 1, 0.55
	}
	if proposed, ok := g.proposed[pick(g, validators...).Name]; ok {
		r = proposed
	}
	g.editAs(pick(g, validators...), r)
}

func (g *game) editAs(by access.User, r rules) {
	g.note("%s %v sets the policy %+v", by.Name, by.Issuers, r)
	_, err := g.EditPolicy(g.t.Context(), by, "pd", fmt.Appendf(nil,
		`{"approvals": %d, "expires_after_days": %d, "gates": {"min_auc": %g}, "routine": {"approve": %v, "alias": "champion"}}`,
		r.approvals, r.termDays, r.minAUC, r.routine))
	if !g.accepted(err) {
		if !r.looserThan(g.rules) {
			g.failIf(errors.New("one validator could not tighten the policy"))
		}
		return
	}
	if r.looserThan(g.rules) && !slices.ContainsFunc(by.Issuers, g.pendingHand) {
		g.proposed[by.Name] = r
	}
	p := g.policy()
	if p.Revision != g.revision {
		now := rules{p.Approvals, p.ExpiresAfterDays, p.Gates.MinAUC, p.Routine.Approve}
		if now.looserThan(g.rules) {
			g.seen["loosened"]++
		}
		g.failIf(g.setRules(now, by.Name))
	}
	g.compare(g.observe())
}

func (g *game) readStep() {
	by, e := pick(g, validators...), g.anyIn(registry.Pending)
	g.note("%s reads version %d", by.Name, e.number)
	g.read[fmt.Sprint(by.Name, e.number)] = reading{g.look(e), g.version(e.number).Basis}
}

func (g *game) endorseStep() {
	if g.oneIn(4) {
		g.endorseAs(pick(g, validators...), g.anyIn(registry.Approved), registry.Renew)
	} else {
		g.endorseAs(pick(g, validators...), g.anyIn(registry.Pending), registry.Approve)
	}
}

func independent(by access.User, e *entry) bool {
	return !slices.ContainsFunc(append([]string{by.Name}, by.Issuers...), func(name string) bool { return slices.Contains(e.contributors, name) })
}

// endorseAs decides on what the user last read, which may be out of date, and may not say what that was.
func (g *game) endorseAs(by access.User, e *entry, decision string) {
	key := fmt.Sprint(by.Name, e.number)
	if _, ok := g.read[key]; !ok || g.oneIn(2) {
		g.read[key] = reading{g.look(e), g.version(e.number).Basis}
	}
	v := vote{by: by.Name, decision: decision, saw: g.read[key].sight, override: !g.oneIn(4), ends: never}
	verdict := registry.Verdict{Decision: decision, Comment: "Read.", Basis: g.read[key].basis}
	if g.oneIn(3) {
		// One who names nothing agrees under the policy in force, and still overrides only what they saw.
		verdict.Basis, v.saw.revision = "", g.revision
	}
	if v.override {
		verdict.Override = "Needed."
	}
	if days := pick(g, 0, 0, 5, longestPilot); days > 0 {
		verdict.ExpiresAt, v.ends = new(time.Now().Add(time.Duration(days)*24*time.Hour)), g.today+days
	}
	g.note("%s %v would %s version %d: %+v, basis %q", by.Name, by.Issuers, decision, e.number, v, verdict.Basis)
	r, err := g.Review(g.t.Context(), by, "pd", e.number, verdict)
	if !g.accepted(err) {
		return
	}
	if independent(by, e) {
		e.votes = append(e.votes, v)
	}
	if r.ApprovalsNeeded == 0 {
		g.failIf(g.endorse(e, decision))
		e.state = registry.Approved
		g.seen[map[string]string{registry.Approve: "approved", registry.Renew: "renewed"}[decision]]++
	}
	g.compare(g.observe())
}

// stopStep must succeed at once, whoever takes it.
func (g *game) stopStep() {
	e, by := g.anyIn(pick(g, registry.Pending, registry.Pending, registry.Approved)), pick(g, validators...)
	decision, state := registry.Reject, registry.Rejected
	if e.state == registry.Approved {
		decision, state = registry.Revoke, registry.Revoked
	} else if e.state != registry.Pending {
		return
	}
	g.note("%s would %s version %d", by.Name, decision, e.number)
	g.failIf(g.review(by, e.number, decision))
	g.stop(e, state)
	for _, other := range g.versions {
		if other == e || state == registry.Revoked && other.id == e.id && other.state == registry.Approved {
			other.state = state
		}
	}
	g.seen[state]++
	g.compare(g.observe())
}

func (g *game) moveStep() {
	g.moveAs(pick(g, append(validators, modeller)...), pick(g, aliases...), g.anyIn(registry.Approved))
}

func (g *game) moveAs(by access.User, alias string, e *entry) {
	target := registry.Target{Version: e.number}
	if present := g.aliases[alias]; present != nil {
		target.From = present.number
	}
	if !g.oneIn(3) {
		target.Override = "Needed."
	}
	g.note("%s %v moves %s: %+v", by.Name, by.Issuers, alias, target)
	p, err := g.SetAlias(g.t.Context(), by, "pd", alias, target)
	if !g.accepted(err) || g.aliases[alias] == e {
		return
	}
	if by.Can(access.Review) && independent(by, e) {
		saw := sight{g.revision, g.objectionsToMove(alias, e)}
		e.votes = append(e.votes, vote{by.Name, registry.Replace, saw, target.Override != "", never})
	}
	if p.ApprovalsNeeded == 0 {
		g.failIf(g.ledger.move(alias, e))
		g.point(alias, e)
		g.seen["moved"]++
	}
	g.compare(g.observe())
}

func (g *game) point(alias string, e *entry) {
	if e.state != registry.Approved {
		g.failIf(fmt.Errorf("rule 1: %s was moved to version %d, which is %s", alias, e.number, e.state))
	}
	g.aliases[alias] = e
}

// rollBackStep takes one person, and may only return to what the alias has served.
func (g *game) rollBackStep() {
	alias := pick(g, aliases...)
	g.note("%s is rolled back", alias)
	a, err := g.RollBack(g.t.Context(), modeller, "pd", alias, registry.Guards{})
	if !g.accepted(err) {
		return
	}
	e := g.versions[a.Version-1]
	if !e.servedBy[alias] {
		g.failIf(fmt.Errorf("rule 1: %s was rolled back to version %d, which it never served", alias, e.number))
	}
	g.point(alias, e)
	g.seen["rolled back"]++
	g.compare(g.observe())
}

// clockStep makes days pass by moving every stored time back, since the registry goes by the database's clock.
func (g *game) clockStep() {
	days := pick(g, 3, 10, 25)
	g.note("%d days pass", days)
	g.today += days
	pgtest.Exec(g.t, g.pool, unguarded+strings.ReplaceAll(`
		UPDATE model_versions SET created_at = created_at - DAYS, approved_at = approved_at - DAYS, revoked_at = revoked_at - DAYS,
			expires_at = expires_at - DAYS, warn_at = warn_at - DAYS;
		UPDATE reviews SET created_at = created_at - DAYS, expires_at = expires_at - DAYS;
		UPDATE policies SET set_at = set_at - DAYS;
		UPDATE alias_moves SET moved_at = moved_at - DAYS`, "DAYS", fmt.Sprintf("interval '%d hours'", 24*days)))
	if g.oneIn(2) {
		g.failIf(g.Sweep(g.t.Context(), time.Now()))
	}
	shown := g.observe()
	for _, e := range g.versions {
		if e.state == registry.Approved && shown[e.number].State == registry.Expired {
			e.state = registry.Expired
			g.seen["expired"]++
		}
	}
	g.compare(shown)
}

func (g *game) alertStep() {
	e := g.anyIn(registry.Approved)
	e.alerted = !e.alerted && len(e.servedBy) > 0
	g.note("version %d has a red alert: %v", e.number, e.alerted)
	sql := fmt.Sprint("DELETE FROM played_alerts WHERE version = ", e.number)
	if e.alerted {
		sql = fmt.Sprintf("INSERT INTO played_alerts VALUES (%d, 'pd', %[1]d, 'calibration', 'Twice the bads.')", e.number)
	}
	pgtest.Exec(g.t, g.pool, sql)
	g.compare(g.observe())
}

// observed is what decides whether a version is served.
type observed struct {
	Version     int
	State, Held string
	Aliases     []string
	ExpiresAt   *time.Time
}

// observe reads the view that serving goes by, less the evidence, which would be most of a step's work.
func (g *game) observe() map[int]observed {
	rows, _ := g.pool.Query(g.t.Context(), "SELECT version, state, held, aliases, expires_at FROM standings") // the rows hold its error
	all, err := pgx.CollectRows(rows, pgx.RowToStructByPos[observed])
	g.failIf(err)
	shown := map[int]observed{}
	for _, v := range all {
		shown[v.Version] = v
	}
	return shown
}

// compare fails on any state, term or alias that the ledger does not account for.
func (g *game) compare(shown map[int]observed) {
	for _, e := range g.versions {
		v := shown[e.number]
		var want []string
		for _, alias := range aliases[1:] {
			if g.aliases[alias] == e {
				want = append(want, alias)
				e.servedBy[alias] = true
			}
		}
		if v.State != e.state || !slices.Equal(v.Aliases, want) {
			g.failIf(fmt.Errorf("rule 1: version %d is %s behind %v, and should be %s behind %v", e.number, v.State, v.Aliases, e.state, want))
		}
		if v.State != registry.Approved || e.ends == never {
			continue
		}
		if v.ExpiresAt == nil || time.Until(*v.ExpiresAt) > time.Duration(24*(e.ends-g.today)+1)*time.Hour {
			g.failIf(fmt.Errorf("rule 1: version %d is approved until %v, and people agreed to %d more days", e.number, v.ExpiresAt, e.ends-g.today))
		}
	}
}
