package registry_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
	"github.com/ballast-risk/ballast/internal/registry"
)

func TestAServerKnowsHowOldAndHowWornAHoldoutIs(t *testing.T) {
	f := newFixture(t, plain, richer, plain)
	found := func(version int, code string) string {
		for _, n := range f.version(version).Findings {
			if n.Code == code {
				return n.Message
			}
		}
		return ""
	}
	equal(t, "the second run", found(2, "reused_holdout"), "")
	equal(t, "the third run", strings.Contains(found(3, "reused_holdout"), "3 runs"), true)
	// The extract is of January 2024 and up to date by itself, so only the date shows that it is old.
	knowable := table.MonthOf(time.Now().UTC()) - 12
	equal(t, "stale", strings.Contains(found(1, "stale_holdout"), knowable.String()), true)
}

func TestAnAliasDoesNotShiftApprovalsUnasked(t *testing.T) {
	f := newFixture(t, weaker, richer)
	f.must(errors.Join(f.override(validator, 1, registry.Approve), f.override(validator, 2, registry.Approve)))
	f.must(f.promote(modeller, registry.Target{Version: 1}))
	f.refused(f.promote(modeller, registry.Target{Version: 2}), refusal.Conflict, "At a fixed cut-off")
}
