package demo

import (
	"context"
	"time"

	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/registry"
)

// keepInventory describes the model, and leaves a finding open. It is not high, so the last version can be approved.
func (p *play) keepInventory(ctx context.Context) error {
	validator := p.users[access.Validator]
	owner := p.users[access.Modeller].Name
	if _, err := p.Registry.Describe(ctx, validator, p.spec.Name, registry.Description{
		Owner: &owner, Tier: new(1), Purpose: new("To show how loan applications are scored."), Limits: new("For generated loans only."),
	}); err != nil {
		return err
	}
	f, err := p.Registry.RaiseFinding(ctx, validator, p.spec.Name, registry.NewFinding{
		Title: "The model has seen only generated loans", Severity: registry.Medium, Owner: owner,
		Due: time.Now().AddDate(0, 1, 0).Format(time.DateOnly),
	})
	if err == nil {
		p.sayFairness()
		p.say("validator-1 raised a %s finding, for %s by %s: %s.", f.Severity, f.Owner, f.Due, f.Title)
	}
	return err
}

func (p *play) sayFairness() {
	for _, d := range p.version.Evidence.Fairness {
		if d.Ratio != nil {
			p.say("Its worst approval ratio by %s is %s. Its page has the rest, under Fairness.", d.Column, d.Ratio)
		}
	}
}
