package registry

import (
	"cmp"
	"context"
	"strings"
	"unicode"

	"github.com/ballast-risk/ballast/internal/engine/words"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/audit"
	"github.com/ballast-risk/ballast/internal/platform/page"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
	"github.com/ballast-risk/ballast/internal/registry/db"
)

const (
	// LastTier is that of the models which matter least.
	LastTier = 4
	maxLine  = 200
)

// Model is a named series of versions, with its entry in the inventory.
type Model struct {
	Name         string `json:"name"`
	Version      int    `json:"version" doc:"The latest, whatever its state."`
	Owner        string `json:"owner"`
	Purpose      string `json:"purpose"`
	Tier         int    `json:"tier" doc:"1 for the models that matter most; 0 until one is given."`
	Limits       string `json:"limits"`
	DescribedBy  string `json:"described_by,omitempty" doc:"Who last changed those four."`
	OpenFindings int    `json:"open_findings"`
}

// Description changes a model's entry in the inventory. What it leaves out keeps its value.
type Description struct {
	Owner   *string `json:"owner,omitempty" doc:"Who answers for the model: a user's name, or a team's."`
	Purpose *string `json:"purpose,omitempty" doc:"The decisions that it is for."`
	Tier    *int    `json:"tier,omitempty" doc:"From 1, for the models that matter most, to 4; 0 for none."`
	Limits  *string `json:"limits,omitempty" doc:"What it must not be used for. Ballast shows them, and does not enforce them."`
}

// Models lists the models by name.
func (s *Service) Models(ctx context.Context, by access.User, r page.Request) (page.Of[Model], error) {
	if err := by.Require(access.Read); err != nil {
		return page.Of[Model]{}, err
	}
	return page.ByName(r, func(after string, size int) ([]db.Inventory, error) {
		return s.q.Models(ctx, db.ModelsParams{After: after, Size: size})
	}, func(row db.Inventory) (Model, string) { return Model(row), row.Name })
}

// Model returns one model.
func (s *Service) Model(ctx context.Context, by access.User, name string) (Model, error) {
	if err := by.Require(access.Read); err != nil {
		return Model{}, err
	}
	return findModel(ctx, s.q, name)
}

func findModel(ctx context.Context, q *db.Queries, name string) (Model, error) {
	row, err := q.Model(ctx, name)
	return Model(row), refusal.IfNoRows(err, noModel, name)
}

// Describe changes a model's entry in the inventory.
func (s *Service) Describe(ctx context.Context, by access.User, name string, d Description) (m Model, err error) {
	if err := cmp.Or(by.Require(access.Review), by.RequireVouched()); err != nil {
		return m, err
	}
	err = s.change(ctx, name, func(c *change) error {
		before, err := findModel(ctx, c.Queries, name)
		if err != nil {
			return err
		}
		m = d.appliedTo(before)
		if err := m.check(); err != nil || m == before {
			return err
		}
		m.DescribedBy = by.Name
		subject := "models/" + name + "/inventory"
		c.add(event{actor: by.Name, action: "model.described", subject: subject, wrote: []string{subject}, detail: audit.Detail{
			"model": name, "owner": m.Owner, "purpose": m.Purpose, "tier": m.Tier, "limits": m.Limits,
		}})
		return c.Describe(ctx, db.DescribeParams{Name: name, Owner: m.Owner, Purpose: m.Purpose, Tier: m.Tier, Limits: m.Limits, DescribedBy: by.Name})
	})
	return m, err
}

func (d Description) appliedTo(m Model) Model {
	m.Owner = strings.TrimSpace(*cmp.Or(d.Owner, &m.Owner))
	m.Purpose = strings.TrimSpace(*cmp.Or(d.Purpose, &m.Purpose))
	m.Limits = strings.TrimSpace(*cmp.Or(d.Limits, &m.Limits))
	m.Tier = *cmp.Or(d.Tier, &m.Tier)
	return m
}

func (m Model) check() error {
	if m.Tier < 0 || m.Tier > LastTier {
		return refusal.Setting("tier", "`tier` must be from 1 to %d, or 0 for none", LastTier)
	}
	return cmp.Or(checkLine("owner", m.Owner), checkText("purpose", m.Purpose), checkText("limits", m.Limits))
}

// checkLine refuses what could not stand in a table's cell or a mail's subject.
func checkLine(field, text string) error {
	if len([]rune(text)) > maxLine || strings.ContainsFunc(text, unicode.IsControl) {
		return refusal.Setting(field, "`%s` must be one line of at most %d characters", field, maxLine)
	}
	return nil
}

func checkText(field, text string) error {
	if len(text) > maxReviewText {
		return refusal.Setting(field, "`%s` may hold %s bytes: shorten it, or point to a document", field, words.Whole(maxReviewText))
	}
	return nil
}
