package pages

import (
	"fmt"
	"strconv"

	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
	"github.com/ballast-risk/ballast/internal/registry"
	"github.com/ballast-risk/ballast/web/report"
)

func (s *site) inventoryRoutes() {
	s.route("GET /models/:name/inventory", access.Read, s.inventory)
	s.action("POST /models/:name/inventory", access.Review, s.describe, s.inventory)
	s.route("GET /models/:name/findings", access.Read, s.findings)
	s.action("POST /models/:name/findings", access.Review, s.raiseFinding, s.findings)
	s.action("POST /models/:name/findings/:id/close", access.Review, s.closeFinding, s.findings)
}

func (s *site) inventory(v *visit) error {
	m, err := s.Registry.Model(v.ctx, v.by, v.name())
	if err != nil {
		return err
	}
	return v.show(inventoryPage(v, m))
}

func inventoryFields(m registry.Model) []field {
	return []field{
		{name: "owner", label: "Owner", initial: m.Owner, hint: "Who answers for the model: a user, or a team."},
		{name: "tier", label: "Tier", initial: strconv.Itoa(m.Tier), hint: "1 is for the models that matter most.", options: tierOptions()},
		{name: "purpose", label: "Purpose", kind: "textarea", initial: m.Purpose},
		{name: "limits", label: "Limits of use", kind: "textarea", initial: m.Limits, hint: "Ballast shows them, and does not enforce them."},
	}
}

func (s *site) describe(v *visit) error {
	m, err := s.Registry.Model(v.ctx, v.by, v.name())
	if err != nil {
		return err
	}
	if err := v.checkAgainst(inventoryFields(m)...); err != nil {
		return err
	}
	tier, err := strconv.Atoi(v.field("tier"))
	if err != nil {
		return refusal.Setting("tier", "choose a tier")
	}
	d := registry.Description{Owner: new(v.field("owner")), Purpose: new(v.text("purpose")), Tier: &tier, Limits: new(v.text("limits"))}
	if _, err := s.Registry.Describe(v.ctx, v.by, v.name(), d); err != nil {
		return err
	}
	return v.done(at("models", v.name(), "inventory"), "Saved the entry.")
}

func (s *site) findings(v *visit) error {
	all, err := s.Registry.Findings(v.ctx, v.by, v.name(), v.field("state"), v.page(usualPage))
	if err != nil {
		return err
	}
	return v.show(findingsPage(v, all))
}

func (s *site) raiseFinding(v *visit) error {
	f, err := s.Registry.RaiseFinding(v.ctx, v.by, v.name(), registry.NewFinding{
		Title: v.field("title"), Detail: v.text("detail"), Severity: v.field("severity"), Owner: v.field("owner"), Due: v.field("due"),
	})
	if err != nil {
		return err
	}
	return v.done(at("models", f.Model, "findings"), "Raised finding %d.", f.ID)
}

func (s *site) closeFinding(v *visit) error {
	f, err := s.Registry.CloseFinding(v.ctx, v.by, v.name(), int64(v.number("id")), registry.Closure{Comment: v.text("comment")})
	if err != nil {
		return err
	}
	return v.done(at("models", f.Model, "findings"), "Closed finding %d.", f.ID)
}

func findingTask(by access.User, f registry.Finding) task {
	title := fmt.Sprintf("A %s finding on %s, due on %s", f.Severity, f.Model, f.Due)
	text := fmt.Sprintf("For %s: %s", f.Owner, f.Title)
	return task{report.Badge(f.State), title, text, link{"Open", at("models", f.Model, "findings")}, f.Owner == by.Name || f.RaisedBy == by.Name}
}

func tierText(tier int) string { return orDash(either(tier == 0, "", strconv.Itoa(tier))) }

func tierOptions() []option {
	all := []option{{value: "0", text: "None yet"}}
	for tier := 1; tier <= registry.LastTier; tier++ {
		all = append(all, options(strconv.Itoa(tier))...)
	}
	return all
}
