package demo

import (
	"context"
	"time"

	"github.com/ballast-risk/ballast/internal/engine/book"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/words"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/decisions"
	"github.com/ballast-risk/ballast/internal/registry"
)

// tryInShadow scores this month's applicants with the champion, and with the pending version in its shadow.
func (p *play) tryInShadow(ctx context.Context) error {
	shadow := decisions.Change{Shadow: &p.version.Version}
	if _, err := p.Decisions.Set(ctx, p.users[access.Validator], p.spec.Name, registry.Champion, shadow); err != nil {
		return err
	}
	applicants := book.Generate(book.Options{Rows: loansPerMonth, Months: 1, Seed: 1, End: table.MonthOf(time.Now())})
	champion := registry.Ref{Model: p.spec.Name, Alias: registry.Champion}
	if _, err := p.Serving.ScoreCSV(ctx, p.users[access.Client], champion, book.CSV(applicants), true, false); err != nil {
		return err
	}
	p.say("validator-1 turned the decision log on, with version %d in the champion's shadow.", p.version.Version)
	p.say("client-1 scored %s. The model's Decisions tab has them, and compares the two versions.", words.Count(applicants.Rows(), "applicant"))
	return p.Decisions.ScoreShadows(ctx)
}
