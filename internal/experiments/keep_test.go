package experiments

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
	"github.com/ballast-risk/ballast/internal/registry"
)

const keeping = `name: pd
dataset: loans
outcome: {column: default}
columns: {id: loan_id}
features:
  include: [dti, late_30, purpose]
  encoding: steps
  bins: {keep: champion}
validation: {folds: 2}
`

func (f fixture) decide(version int, decision string) {
	f.t.Helper()
	validator := access.User{Name: "validator-1", Roles: []string{access.Validator}}
	v, err := f.registry.Version(f.t.Context(), validator, registry.Ref{Model: "pd", Version: version})
	f.must(err)
	verdict := registry.Verdict{Decision: decision, Comment: "Read."}
	if decision == registry.Approve {
		verdict.Override, verdict.Basis = "A trial.", v.Basis
	}
	_, err = f.registry.Review(f.t.Context(), validator, "pd", version, verdict)
	f.must(err)
	if decision == registry.Approve {
		_, err = f.registry.SetAlias(f.t.Context(), validator, "pd", registry.Champion, registry.Target{Version: version, AcceptNewInputs: true})
		f.must(err)
	}
}

// made waits for a run, and returns its version.
func (f fixture) made(id int64) registry.Fetched {
	f.t.Helper()
	run := f.finished(id)
	if run.Error != nil {
		f.t.Fatal(*run.Error)
	}
	v, err := f.registry.Read(f.t.Context(), runner, registry.Ref{Model: "pd", Version: *run.ModelVersion})
	f.must(err)
	return v
}

func TestARunKeepsTheChampionThatItWasCreatedUnder(t *testing.T) {
	f := newFixture(t, keeping)
	stop := f.runner(nil)
	f.startRun()
	first := f.made(1)
	f.upload(2)
	f.startRun()
	second := f.made(2)
	if first.Lineage.Kept != 0 || second.Lineage.Kept != 0 {
		t.Errorf("with no champion, the lineages are %+v and %+v", first.Lineage, second.Lineage)
	}
	stop()

	f.decide(1, registry.Approve)
	f.startRun()
	f.decide(2, registry.Approve) // while run 3 is queued
	f.runner(nil)
	third := f.made(3)
	if l := third.Lineage; l.Kept != 1 || l.KeptSHA256 != first.SHA256 {
		t.Errorf("the lineage is %+v", l)
	}
	if bytes.Equal(third.Model, second.Model) {
		t.Error("the kept card is the fresh card of the same data")
	}
	again, err := f.Worker(1<<30).Rerun(t.Context(), 3)
	f.must(err)
	if !bytes.Equal(again.Model.JSON(), third.Model) {
		t.Errorf("a reproduction gives %s, want %s", again.Model.JSON(), third.Model)
	}
	var summary struct{ Kept struct{ SHA256 string } }
	text, err := f.file(3, "summary.json")
	f.must(errors.Join(err, json.Unmarshal(text, &summary)))
	if summary.Kept.SHA256 != first.SHA256 {
		t.Errorf("summary.json has %+v", summary)
	}

	f.decide(2, registry.Revoke)
	f.startRun()
	if fourth := f.made(4); fourth.Lineage.Kept != 0 || !bytes.Equal(fourth.Model, second.Model) {
		t.Errorf("a revoked champion did not give a fresh card: %+v", fourth.Lineage)
	}
}

func TestAServerKeepsNoFile(t *testing.T) {
	f := newFixture(t, keeping)
	err := f.save("author", strings.Replace(keeping, "champion", "out/model.json", 1))
	if !errors.Is(err, refusal.Invalid) || !strings.Contains(err.Error(), "line 8: features.bins.keep") {
		t.Errorf("got %v", err)
	}
}
