package registry

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/ballast-risk/ballast/internal/engine/gates"
	"github.com/ballast-risk/ballast/internal/engine/notice"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/audit"
	"github.com/ballast-risk/ballast/internal/platform/page"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
	"github.com/ballast-risk/ballast/internal/registry/db"
)

// The states of a version. The last three are final.
const (
	Pending  = "pending"
	Approved = "approved"
	Rejected = "rejected"
	Revoked  = "revoked"
	Expired  = "expired"
)

// Lineage is what a version was made from.
type Lineage struct {
	Run            int64  `json:"run"`
	Dataset        string `json:"dataset"`
	DatasetVersion int    `json:"dataset_version"`
	DataSHA256     string `json:"data_sha256"`
	SpecRevision   int    `json:"spec_revision"`
	SpecSHA256     string `json:"spec_sha256"`
	Build          string `json:"build"`
	EngineRevision int    `json:"engine_revision" doc:"Only a build of this revision can reproduce the version."`
	Parent         int    `json:"parent,omitempty" doc:"The version that an online update or a recalibration began from."`
	Recalibration  bool   `json:"recalibration,omitempty" doc:"It ranks as its parent does, with new PDs."`
	Kept           int    `json:"kept,omitempty" doc:"The champion whose variables and bins it started from."`
	KeptSHA256     string `json:"kept_sha256,omitempty" doc:"Of that champion's model.json."`
	External       string `json:"external,omitempty" doc:"For a model that was built elsewhere: its hash, which stays the same whatever the data."`
}

// Version is the record of one model.json.
type Version struct {
	Name       string       `json:"name"`
	Version    int          `json:"version"`
	State      string       `json:"state" enum:"pending,approved,rejected,revoked,expired"`
	SHA256     string       `json:"sha256" doc:"Of model.json."`
	Lineage    Lineage      `json:"lineage"`
	Gates      []gates.Gate `json:"gates" nullable:"false"`
	CreatedAt  time.Time    `json:"created_at"`
	ApprovedAt *time.Time   `json:"approved_at"`
	ExpiresAt  *time.Time   `json:"expires_at"`
	RevokedAt  *time.Time   `json:"revoked_at,omitempty"`
	ForStaff

	Policy   Policy         `json:"-"` // in force while it is pending, and then as it was at the decision
	Evidence gates.Evidence `json:"-"`

	settledBy   int64 // the review that last took effect
	warnAt      *time.Time
	recorded    string             // its state, until a sweep records an expiry
	comparisons []gates.Comparison // with versions other than the champion
	standing
}

// ForStaff is the part of a version that clients are not shown.
type ForStaff struct {
	Contributors    []string        `json:"contributors,omitempty" doc:"Those who had a hand in it, and so may not approve it."`
	PolicyRevision  int             `json:"policy_revision,omitempty" doc:"The policy that judges it."`
	Approvers       []string        `json:"approvers,omitempty" doc:"Those who have approved it under that policy."`
	ApprovalsNeeded int             `json:"approvals_needed,omitempty" doc:"How many more it needs."`
	Overridden      []string        `json:"overridden,omitempty" doc:"The failed gates that it was approved, renewed or promoted over."`
	SupersededBy    int             `json:"superseded_by,omitempty" doc:"For a pending version: the latest approved one, if that is later."`
	Conditions      []string        `json:"conditions,omitempty"`
	VoidConditions  []VoidCondition `json:"void_conditions,omitempty" doc:"Those of reviews that no longer count."`
	Basis           string          `json:"basis,omitempty" doc:"Names what a review would now decide on. Send it with an approval or a renewal."`
	Objections      []gates.Gate    `json:"objections,omitempty" doc:"What stands against it besides its gates. An approval or a renewal must override them."`
	Loosened        []Loosening     `json:"loosened,omitempty" doc:"How its policy has been loosened since people last approved a version before its run."`
	Aliases         []string        `json:"aliases,omitempty"`
	Findings        []notice.Notice `json:"findings,omitempty" doc:"What the evidence holds against it, apart from the gates."`
	Held            string          `json:"held,omitempty" doc:"Why a scheduled run was not let through as routine."`
}

func versionOf(row db.Standing) (Version, error) {
	policy, err := policyOf(db.Policy{Revision: row.Revision, Rules: row.Rules, SetBy: row.SetBy, SetAt: row.SetAt})
	v := Version{
		Name: row.Model, Version: row.Version, State: row.State, SHA256: row.SHA256, Policy: policy,
		CreatedAt: row.CreatedAt, ApprovedAt: row.ApprovedAt, ExpiresAt: row.ExpiresAt, RevokedAt: row.RevokedAt,
		ForStaff:  ForStaff{Contributors: row.Contributors, PolicyRevision: row.Revision, Aliases: row.Aliases, Held: row.Held},
		settledBy: row.SettledBy, warnAt: row.WarnAt, recorded: row.RecordedState,
	}
	v.Lineage.EngineRevision = 1 // release 0.1.0 stored none
	err = errors.Join(err, json.Unmarshal(row.Lineage, &v.Lineage), json.Unmarshal(row.Evidence, &v.Evidence))
	v.Findings = v.Evidence.Findings
	v.SupersededBy = row.SupersededBy
	err = errors.Join(err, decodeIfAny(row.Comparisons, &v.comparisons), v.judge(row))
	return v, err
}

func versionsOf(rows []db.Standing, err error) ([]Version, error) {
	return page.Convert(rows, err, versionOf)
}

// Subject names a version in the audit log.
func Subject(model string, version int) string {
	return fmt.Sprintf("models/%s/versions/%d", model, version)
}

func (v Version) subject() string { return Subject(v.Name, v.Version) }

// event describes a step that concerns the version, and adds to its detail which one that is.
func (v Version) event(actor, action string, detail audit.Detail) event {
	detail["model"], detail["version"], detail["sha256"] = v.Name, v.Version, v.SHA256
	return event{actor: actor, action: action, subject: v.subject(), detail: detail}
}

// save writes the version's new state, and has e seal it. The first save fixes its policy and gates.
func (c *change) save(ctx context.Context, v Version, e event) error {
	judged, _ := json.Marshal(v.Gates) // strings
	e.wrote = append(e.wrote, v.subject()+"/state")
	c.add(e)
	return c.SetState(ctx, db.SetStateParams{
		Model: v.Name, Version: v.Version, State: v.State, Policy: &v.Policy.Revision, Gates: judged, SettledBy: v.settledBy,
		ApprovedAt: v.ApprovedAt, RevokedAt: v.RevokedAt, ExpiresAt: v.ExpiresAt, WarnAt: v.warnAt,
	})
}

// Ref names a version: by its Alias if there is one, else by its number.
type Ref struct {
	Model   string
	Version int
	Alias   string
}

func find(ctx context.Context, q *db.Queries, ref Ref) (Version, error) {
	if ref.Alias != "" {
		row, err := q.AliasVersion(ctx, db.AliasVersionParams{Model: ref.Model, Alias: ref.Alias})
		if err != nil {
			return Version{}, refusal.IfNoRows(err, noAlias, ref.Model, ref.Alias)
		}
		return versionOf(row)
	}
	row, err := q.Version(ctx, db.VersionParams{Model: ref.Model, Version: ref.Version})
	if err != nil {
		return Version{}, refusal.IfNoRows(err, "model %q has no version %d", ref.Model, ref.Version)
	}
	return versionOf(row)
}

// aliasTarget returns the version behind an alias, whose number is 0 if there is no such alias.
func aliasTarget(ctx context.Context, q *db.Queries, name, alias string) (Version, error) {
	v, err := find(ctx, q, Ref{Model: name, Alias: alias})
	if errors.Is(err, refusal.NotFound) {
		return v, nil
	}
	return v, err
}

// Version returns a version's record, whatever its state.
func (s *Service) Version(ctx context.Context, by access.User, ref Ref) (Version, error) {
	if err := by.Require(access.Read); err != nil {
		return Version{}, err
	}
	return find(ctx, s.q, ref)
}

// Versions lists a model's versions, newest first: all, or those in one state.
func (s *Service) Versions(ctx context.Context, by access.User, name, state string, r page.Request) (page.Of[Version], error) {
	if _, err := s.Model(ctx, by, name); err != nil {
		return page.Of[Version]{}, err
	}
	return page.Newest(r, func(before int64, size int) ([]Version, error) {
		return versionsOf(s.q.Versions(ctx, db.VersionsParams{Model: name, State: state, Before: before, Size: size}))
	}, func(v Version) (Version, int64) { return v, int64(v.Version) })
}

// Awaiting returns up to 50 pending versions that no approved one has superseded.
// Each model's newest comes first, so that one model's backlog cannot hide another.
func (s *Service) Awaiting(ctx context.Context, by access.User) ([]Version, error) {
	if err := by.Require(access.Read); err != nil {
		return nil, err
	}
	return versionsOf(s.q.Awaiting(ctx, 50))
}
