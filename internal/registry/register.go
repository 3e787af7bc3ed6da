package registry

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/ballast-risk/ballast/internal/engine/gates"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/audit"
	"github.com/ballast-risk/ballast/internal/platform/webhooks"
	"github.com/ballast-risk/ballast/internal/registry/db"
	"github.com/ballast-risk/ballast/internal/validation"
)

// Draft is a version that is ready to be registered.
type Draft struct {
	Name     string
	Document []byte
	Evidence gates.Evidence
	Training gates.Training
	Profile  Profile
	// Comparisons are with the versions, other than the champion, that it might replace.
	Comparisons []gates.Comparison

	// The run fills these in.
	Lineage      Lineage
	Contributors []string
	Scheduled    bool
}

// recentRivals is how many of the latest versions a run is tested against, besides those behind an alias.
const recentRivals = 3

// Draft makes the version of a run, and compares it with the champion and the others that it
// might replace. Only now are the holdout's rows at hand. A revoked version sets no standard.
func (s *Service) Draft(ctx context.Context, r *validation.Result) (d Draft, err error) {
	d = Draft{Name: r.Spec.Name, Document: r.Model.JSON(), Evidence: gates.Gather(r.Result)}
	if d.Training, err = gates.TrainingOf(r); err != nil {
		return d, err
	}
	d.addStaleness(r.Result, time.Now().UTC())
	if d.Profile, err = profileOf(r.Result); err != nil {
		return d, err
	}
	rivals, err := versionsOf(s.q.Rivals(ctx, db.RivalsParams{Model: d.Name, Latest: recentRivals}))
	if err != nil {
		return d, err
	}
	for _, v := range rivals {
		comparison, err := s.compare(ctx, r, v)
		if err != nil {
			return d, err
		}
		if slices.Contains(v.Aliases, Champion) {
			d.Evidence.Champion = comparison
		} else {
			d.Comparisons = append(d.Comparisons, *comparison)
		}
	}
	return d, nil
}

func (s *Service) compare(ctx context.Context, r *validation.Result, v Version) (_ *gates.Comparison, err error) {
	document, documentErr := s.q.Document(ctx, db.DocumentParams{Model: v.Name, Version: v.Version})
	training, trainingErr := s.q.Training(ctx, db.TrainingParams{Model: v.Name, Version: v.Version})
	if err := errors.Join(documentErr, trainingErr); err != nil {
		return nil, err
	}
	// A damaged version must not stop the run that would replace it.
	rival := gates.Champion{Version: v.Version}
	rival.Model, err = v.decode(document)
	if damage := errors.Join(err, json.Unmarshal(training, &rival.Training)); damage != nil {
		return &gates.Comparison{Version: v.Version, Untested: damage.Error()}, nil //nolint:nilerr // the gate reports it
	}
	return gates.Compare(r, rival), nil
}

func (v Version) wasApproved() bool { return v.State == Approved || v.State == Expired }

func hash(document []byte) string { return fmt.Sprintf("%x", sha256.Sum256(document)) }

// Register adds the version, in the transaction that ends its run. It is
// pending, unless the policy lets it through as a routine retrain.
func (d Draft) Register(ctx context.Context, tx pgx.Tx) (int, error) {
	c := newChange(tx)
	number, err := c.NextVersion(ctx, d.Name) // locks the model
	if err == nil {
		err = c.register(ctx, d, number)
	}
	if err != nil {
		return 0, err
	}
	return number, c.record(ctx)
}

func (c *change) register(ctx context.Context, d Draft, number int) error {
	if number == 1 {
		// Written down, the defaults stay what they were when a later build changes its own.
		if _, err := c.setPolicy(ctx, d.Name, Policy{Revision: 1, Rules: defaultRules(), SetBy: access.Runner}); err != nil {
			return err
		}
	}
	if err := d.addReuse(ctx, c.Queries); err != nil {
		return err
	}
	if d.Lineage.Parent != 0 {
		parent, err := find(ctx, c.Queries, Ref{Model: d.Name, Version: d.Lineage.Parent})
		if err != nil {
			return err
		}
		d.Evidence.Leaks = access.Union(d.Evidence.Leaks, parent.Evidence.Leaks)
		d.Contributors = access.Union(d.Contributors, parent.Contributors)
	}
	precedent, held, err := c.routinePrecedent(ctx, &d)
	if err != nil {
		return err
	}
	v, err := c.create(ctx, d, number, held)
	if err != nil {
		return err
	}
	e := v.event(access.Runner, "version.registered", audit.Detail{
		"lineage": d.Lineage, "failed_gates": gates.Failures(v.Gates), "to_override": v.GateTitles(gates.Failures(v.ToOverride())), "held": held,
	})
	e.wrote = []string{v.subject(), v.subject() + "/state"}
	if precedent == nil {
		e.webhook = webhooks.VersionPending
		c.add(e)
		return nil
	}
	c.add(e)
	return c.approveRoutine(ctx, v, *precedent)
}

func (c *change) create(ctx context.Context, d Draft, number int, held string) (Version, error) {
	lineage, lineageErr := json.Marshal(d.Lineage)
	evidence, evidenceErr := json.Marshal(d.Evidence)
	training, trainingErr := json.Marshal(d.Training)
	comparisons, comparisonsErr := json.Marshal(d.Comparisons)
	profile, profileErr := json.Marshal(d.Profile)
	if err := errors.Join(lineageErr, evidenceErr, trainingErr, comparisonsErr, profileErr); err != nil {
		return Version{}, err
	}
	if err := c.CreateVersion(ctx, db.CreateVersionParams{
		Model: d.Name, Version: number, SHA256: hash(d.Document), Document: d.Document, Lineage: lineage,
		Contributors: append([]string{}, d.Contributors...), Evidence: evidence, Training: training, Held: held,
		Comparisons: comparisons, Profile: profile,
	}); err != nil {
		return Version{}, err
	}
	return find(ctx, c.Queries, Ref{Model: d.Name, Version: number})
}
