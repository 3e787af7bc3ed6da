package registry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ballast-risk/ballast/internal/engine/usererr"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/audit"
	"github.com/ballast-risk/ballast/internal/platform/page"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
	"github.com/ballast-risk/ballast/internal/platform/webhooks"
	"github.com/ballast-risk/ballast/internal/registry/db"
)

// The severities of a finding.
const (
	Low    = "low"
	Medium = "medium"
	High   = "high"
)

// Severities lists them, from the least.
var Severities = []string{Low, Medium, High}

// The states of a finding. An overdue one is still open.
const (
	Open    = "open"
	Overdue = "overdue"
	Closed  = "closed"
)

// findingsGate names the objection that open high findings make.
const findingsGate = "findings"

// NewFinding is what a validator has found wrong with a model.
type NewFinding struct {
	Title    string `json:"title"`
	Detail   string `json:"detail,omitempty"`
	Severity string `json:"severity" enum:"low,medium,high" doc:"While a high one is open, an approval or a renewal needs an override."`
	Owner    string `json:"owner" doc:"Who must see to it: a user's name, or a team's."`
	Due      string `json:"due" doc:"A date, such as 2030-03-31. It is overdue once that day has ended in UTC."`
}

// Finding is one on record.
type Finding struct {
	ID    int64  `json:"id"`
	Model string `json:"model"`
	NewFinding
	State      string     `json:"state" enum:"open,overdue,closed"`
	RaisedBy   string     `json:"raised_by"`
	RaisedAt   time.Time  `json:"raised_at"`
	ClosedBy   string     `json:"closed_by,omitempty"`
	ClosedAt   *time.Time `json:"closed_at,omitempty"`
	Resolution string     `json:"resolution,omitempty" doc:"The comment with which it was closed."`
}

// Closure is a validator's word that a finding has been seen to.
type Closure struct {
	Comment string `json:"comment" doc:"What was done about it."`
}

func findingOf(row db.Finding) Finding {
	f := Finding{
		ID: row.ID, Model: row.Model, State: Open, RaisedBy: row.RaisedBy, RaisedAt: row.RaisedAt,
		NewFinding: NewFinding{row.Title, row.Detail, row.Severity, row.Owner, row.DueFrom.UTC().Format(time.DateOnly)},
		ClosedBy:   row.ClosedBy, ClosedAt: row.ClosedAt, Resolution: row.Resolution,
	}
	if row.ClosedAt != nil {
		f.State = Closed
	} else if time.Since(row.DueFrom) >= day {
		f.State = Overdue
	}
	return f
}

func (f Finding) subject() string { return fmt.Sprintf("models/%s/findings/%d", f.Model, f.ID) }

// announceFinding puts a step on record. Its owners are those who should hear of it.
func (c *change) announceFinding(ctx context.Context, actor, action string, f Finding) error {
	m, err := c.Model(ctx, f.Model)
	owners := slices.DeleteFunc(access.Union([]string{f.Owner, f.RaisedBy, m.Owner}), func(name string) bool { return name == "" })
	detail := audit.Detail{
		"model": f.Model, "finding": f.ID, "title": f.Title, "severity": f.Severity, "owner": f.Owner, "due": f.Due, "owners": owners,
	}
	if f.State == Closed {
		detail["resolution"] = f.Resolution
	}
	c.add(event{actor: actor, action: action, subject: f.subject(), detail: detail, wrote: []string{f.subject()}, webhook: action})
	return err
}

// check returns the start of the due date. One that has passed is taken, since a finding may be older than its entry.
func (f NewFinding) check() (time.Time, error) {
	due, _, err := ParseWhen(f.Due)
	switch {
	case f.Title == "":
		return due, refusal.Invalid.Coded(usererr.MissingSetting, "title", "say what was found, in `title`")
	case f.Owner == "":
		return due, refusal.Invalid.Coded(usererr.MissingSetting, "owner", "say who must see to it, in `owner`")
	case !slices.Contains(Severities, f.Severity):
		return due, refusal.Setting("severity", "`severity` must be low, medium or high")
	case err != nil || time.Until(due).Abs() > maxTermDays*day:
		return due, refusal.Setting("due", "`due` must be a date within ten years, written as 2030-03-31")
	}
	return due.UTC().Truncate(day), cmp.Or(checkLine("title", f.Title), checkLine("owner", f.Owner), checkText("detail", f.Detail))
}

// RaiseFinding opens a finding on a model.
func (s *Service) RaiseFinding(ctx context.Context, by access.User, name string, found NewFinding) (f Finding, err error) {
	if err := cmp.Or(by.Require(access.Review), by.RequireVouched()); err != nil {
		return f, err
	}
	if _, err := s.Model(ctx, by, name); err != nil {
		return f, err
	}
	found.Title = strings.TrimSpace(found.Title)
	found.Owner = strings.TrimSpace(found.Owner)
	due, err := found.check()
	if err != nil {
		return f, err
	}
	err = s.change(ctx, name, func(c *change) error {
		row, err := c.CreateFinding(ctx, db.CreateFindingParams{
			Model: name, Title: found.Title, Detail: found.Detail, Severity: found.Severity, Owner: found.Owner, DueFrom: due, RaisedBy: by.Name,
		})
		if err != nil {
			return err
		}
		f = findingOf(row)
		return c.announceFinding(ctx, by.Name, webhooks.FindingRaised, f)
	})
	return f, err
}

// CloseFinding ends a finding for good.
func (s *Service) CloseFinding(ctx context.Context, by access.User, name string, id int64, closure Closure) (f Finding, err error) {
	if err := cmp.Or(by.Require(access.Review), by.RequireVouched()); err != nil {
		return f, err
	}
	comment := strings.TrimSpace(closure.Comment)
	if comment == "" {
		return f, refusal.Invalid.Coded(usererr.MissingSetting, "comment", "to close a finding, say what was done about it in `comment`")
	}
	if err := checkText("comment", comment); err != nil {
		return f, err
	}
	err = s.change(ctx, name, func(c *change) error {
		row, err := c.Finding(ctx, db.FindingParams{Model: name, ID: id})
		if err != nil {
			return refusal.IfNoRows(err, "model %q has no finding %d", name, id)
		}
		if err := c.mayClose(ctx, by, findingOf(row)); err != nil {
			return err
		}
		row, err = c.CloseFinding(ctx, db.CloseFindingParams{ID: id, ClosedBy: by.Name, Resolution: comment})
		if err != nil {
			return err
		}
		f = findingOf(row)
		return c.announceFinding(ctx, by.Name, webhooks.FindingClosed, f)
	})
	return f, s.noteIfRefused(ctx, by, Finding{Model: name, ID: id}.subject(), err)
}

// mayClose keeps anyone from signing off their own work, or clearing the way for their own version.
func (c *change) mayClose(ctx context.Context, by access.User, f Finding) error {
	if f.State == Closed {
		return refusal.Conflict.Errorf("finding %d has been closed already, by %s", f.ID, f.ClosedBy)
	}
	if strings.EqualFold(f.Owner, by.Name) {
		return refusal.Forbidden.Errorf("%s owns finding %d, so another validator must close it", by.Name, f.ID)
	}
	versions, err := versionsOf(c.PendingOrServed(ctx, f.Model))
	for _, v := range versions {
		if involvement := v.involvementOf(by); involvement != "" {
			return refusal.Forbidden.Errorf("%s, so another validator must close finding %d", involvement, f.ID)
		}
	}
	return err
}

// Findings lists a model's findings, newest first: all, or those in one state. The open ones include the overdue.
func (s *Service) Findings(ctx context.Context, by access.User, name, state string, r page.Request) (page.Of[Finding], error) {
	if _, err := s.Model(ctx, by, name); err != nil {
		return page.Of[Finding]{}, err
	}
	return page.Newest(r, func(before int64, size int) ([]db.Finding, error) {
		return s.q.Findings(ctx, db.FindingsParams{Model: name, State: state, Before: before, Size: size})
	}, func(row db.Finding) (Finding, int64) { return findingOf(row), row.ID })
}

// PressingFindings returns up to 50 open findings that are high or overdue, the earliest due first.
func (s *Service) PressingFindings(ctx context.Context, by access.User) ([]Finding, error) {
	if err := by.Require(access.Read); err != nil {
		return nil, err
	}
	rows, err := s.q.PressingFindings(ctx, 50)
	return page.Convert(rows, err, func(row db.Finding) (Finding, error) { return findingOf(row), nil })
}

// announceOverdue tells once of each finding whose due date has ended.
func (s *Service) announceOverdue(ctx context.Context, now time.Time) error {
	dueBy := now.Add(-day)
	models, err := s.q.ModelsWithUnannouncedFindings(ctx, dueBy)
	for _, name := range models {
		err = errors.Join(err, s.change(ctx, name, func(c *change) error {
			rows, err := c.MarkAnnounced(ctx, db.MarkAnnouncedParams{Model: name, DueBy: dueBy})
			for _, row := range rows {
				err = errors.Join(err, c.announceFinding(ctx, access.Runner, webhooks.FindingOverdue, findingOf(row)))
			}
			return err
		}))
	}
	return err
}

// sawFindings reports whether a reviewer must have seen each open high finding, whenever they read the version.
func (v Version) sawFindings(reviewer string) bool {
	return !slices.ContainsFunc(v.highFindings, func(f Finding) bool { return f.RaisedBy != reviewer && f.RaisedAt.After(v.CreatedAt) })
}
