package registry

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/ballast-risk/ballast/internal/engine/gates"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/usererr"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/audit"
	"github.com/ballast-risk/ballast/internal/platform/page"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
	"github.com/ballast-risk/ballast/internal/registry/db"
)

// Policy is one revision of a model's rules.
type Policy struct {
	Revision int `json:"revision"`
	Rules
	SetBy string    `json:"set_by"`
	SetAt time.Time `json:"set_at"`

	Loosened  []string   `json:"loosened,omitempty" readOnly:"true" doc:"The keys in which it asks less than the revision before."`
	AgreedBy  []string   `json:"agreed_by,omitempty" readOnly:"true" doc:"The validators who agreed to that."`
	Proposals []Proposal `json:"proposals,omitempty" readOnly:"true" doc:"Looser rules that wait for more validators."`
	// Waiting says that the edit which was just sent is among the proposals, and is not in force.
	Waiting bool `json:"-"`
}

// Rules are what a model's validators ask of its versions.
type Rules struct {
	Gates            gates.Policy     `json:"gates"`
	Approvals        int              `json:"approvals" doc:"How many validators must approve a version, or renew it."`
	ExpiresAfterDays int              `json:"expires_after_days" doc:"0 means that an approval does not expire."`
	WarnDays         int              `json:"warn_days" doc:"How long before an expiry its owners are warned."`
	Routine          Routine          `json:"routine"`
	Monitoring       gates.Thresholds `json:"monitoring"`
}

// Routine says what becomes of a scheduled retrain that raises no question.
type Routine struct {
	Approve bool   `json:"approve" doc:"Approve it without a review."`
	Alias   string `json:"alias" doc:"If not empty, move this alias to it."`
}

const maxTermDays = 3660

func defaultRules() Rules {
	return Rules{Gates: gates.Default(), Approvals: 1, WarnDays: 30, Monitoring: gates.DefaultThresholds()}
}

func (r Rules) validate() error {
	if err := r.Gates.Validate(); err != nil {
		return err
	}
	if err := r.Monitoring.Validate(); err != nil {
		return err
	}
	if r.Routine.Alias != "" {
		if err := spec.CheckName(r.Routine.Alias); err != nil {
			return usererr.InvalidSetting.Errorf("routine.alias", "`routine.alias`: %w", err)
		}
	}
	return gates.Within(
		gates.Range{Key: "approvals", Value: float64(r.Approvals), Least: 1, Most: 10},
		gates.Range{Key: "expires_after_days", Value: float64(r.ExpiresAfterDays), Most: maxTermDays},
		gates.Range{Key: "warn_days", Value: float64(r.WarnDays), Least: 1, Most: 366},
	)
}

// policyOf gives its default to any key that is newer than the revision.
func policyOf(row db.Policy) (Policy, error) {
	p := Policy{Revision: row.Revision, Rules: defaultRules(), SetBy: row.SetBy, SetAt: row.SetAt, Loosened: row.Loosened, AgreedBy: row.AgreedBy}
	err := json.Unmarshal(row.Rules, &p.Rules)
	return p, err
}

func currentPolicy(ctx context.Context, q *db.Queries, name string) (Policy, error) {
	row, err := q.Policy(ctx, name)
	if err != nil {
		return Policy{}, refusal.IfNoRows(err, noModel, name)
	}
	return policyOf(row)
}

// Policy returns the policy in force, with any proposals to loosen it.
func (s *Service) Policy(ctx context.Context, by access.User, name string) (Policy, error) {
	if err := by.Require(access.Read); err != nil {
		return Policy{}, err
	}
	p, err := currentPolicy(ctx, s.q, name)
	if err != nil {
		return p, err
	}
	p.Proposals, err = proposalsOn(ctx, s.q, name, p)
	return p, err
}

// Policies lists every revision of a model's policy, newest first.
func (s *Service) Policies(ctx context.Context, by access.User, name string, r page.Request) (page.Of[Policy], error) {
	if _, err := s.Model(ctx, by, name); err != nil {
		return page.Of[Policy]{}, err
	}
	return page.Newest(r, func(before int64, size int) ([]Policy, error) {
		rows, err := s.q.Policies(ctx, db.PoliciesParams{Model: name, Before: before, Size: size})
		return page.Convert(rows, err, policyOf)
	}, func(p Policy) (Policy, int64) { return p, int64(p.Revision) })
}

// SetPolicy puts an edited copy of the policy in force. Its revision is the one
// that was edited, so that one validator cannot undo another's change unawares.
// An edit that loosens anything waits, whole, for as many validators as an approval takes.
func (s *Service) SetPolicy(ctx context.Context, by access.User, name string, edited Policy) (p Policy, err error) {
	if err := by.Require(access.Review); err != nil {
		return p, err
	}
	if err := by.RequireVouched(); err != nil {
		return p, s.noteIfRefused(ctx, by, "models", err)
	}
	if err := edited.validate(); err != nil {
		return p, refusal.Invalid.Wrap(err)
	}
	// Equal rules must have equal JSON, so none holds a null.
	if edited.Gates.Signs == nil {
		edited.Gates.Signs = map[string]string{}
	}
	edited.Gates.AllowProtected = append([]string{}, edited.Gates.AllowProtected...)
	edited.Gates.Forbidden = append([]string{}, edited.Gates.Forbidden...)
	err = s.change(ctx, name, func(c *change) error {
		switch p, err = currentPolicy(ctx, c.Queries, name); {
		case err != nil || bytes.Equal(p.encode(), edited.encode()):
			return err
		case edited.Revision != p.Revision:
			return refusal.Conflict.Errorf("this is an edit of revision %d, and %s has set revision %d: read that, and edit it", edited.Revision, p.SetBy, p.Revision)
		}
		if edited.looserThan(p.Rules) != nil {
			p, err = c.loosen(ctx, by, name, p, edited.Rules)
		} else {
			p, err = c.setPolicy(ctx, name, Policy{Revision: p.Revision + 1, Rules: edited.Rules, SetBy: by.Name})
		}
		return err
	})
	if errors.Is(err, refusal.Forbidden) {
		err = s.noteIfRefused(ctx, by, policySubject(name, p.Revision), err)
	}
	return p, err
}

func (r Rules) encode() []byte {
	text, _ := json.Marshal(r) // valid rules hold no NaN
	return text
}

func policySubject(name string, revision int) string {
	return fmt.Sprintf("models/%s/policies/%d", name, revision)
}

func (c *change) setPolicy(ctx context.Context, name string, p Policy) (Policy, error) {
	row, err := c.CreatePolicy(ctx, db.CreatePolicyParams{
		Model: name, Revision: p.Revision, Rules: p.encode(), SetBy: p.SetBy,
		Loosened: append([]string{}, p.Loosened...), AgreedBy: append([]string{}, p.AgreedBy...),
	})
	subject := policySubject(name, p.Revision)
	detail := audit.Detail{"rules": p.Rules, "loosened": row.Loosened, "agreed_by": row.AgreedBy}
	c.add(event{actor: p.SetBy, action: "policy.set", subject: subject, detail: detail, wrote: []string{subject}})
	p.SetAt = row.SetAt
	return p, err
}
