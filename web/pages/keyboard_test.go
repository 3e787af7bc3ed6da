package pages_test

import (
	"context"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/registry"
)

// nameOf is a script's function for the words by which a control is announced.
const nameOf = `(e => (e.ariaLabel || e.labels?.[0]?.querySelector("span").textContent || e.textContent).trim())`

// stop is where the keyboard's focus is.
type stop struct {
	Name          string
	Ringed, Shown bool
}

// tabTo presses Tab until the focus is on a control, which may take so many
// presses. Each on the way must have a name, a ring, and a place in view.
func (b *browser) tabTo(name string, most int) {
	b.t.Helper()
	const focus = `(() => {
		const e = document.activeElement, style = getComputedStyle(e), box = e.getClientRects()[0]
		return {
			Name: ` + nameOf + `(e), Ringed: style.outlineStyle != "none" && parseFloat(style.outlineWidth) >= 2,
			Shown: style.opacity == "1" && e.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2)),
		}
	})()`
	for range most {
		b.do(chromedp.KeyEvent(kb.Tab))
		at, err := chromedp.Run(b.ctx, chromedp.Evaluate[stop](focus))
		if err != nil || at.Name == "" || !at.Ringed || !at.Shown {
			b.t.Fatalf("on the way to %q, the focus is on %+.80v: %v", name, at, err)
		}
		if at.Name == name {
			return
		}
	}
	b.t.Fatalf("%q is more than %d presses of Tab away", name, most)
}

// enter presses Enter, and waits for the page that it leads to.
func (b *browser) enter() {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	_, err := chromedp.RunResponse(ctx, chromedp.KeyEvent(kb.Enter))
	check(b.t, err)
}

func TestAVersionIsReviewedAndApprovedByKeyboardAlone(t *testing.T) {
	b := newSite(t).withExperiment().withRun().browser()
	jump := func(name string, most int) {
		b.tabTo(name, most)
		b.do(chromedp.KeyEvent(kb.Enter))
	}
	toReview := func() {
		jump("Skip to the content", 1)
		jump("Review and downloads", 3)
	}
	b.signIn(access.Validator)
	jump("Skip to the content", 1)
	b.tabTo("Review", 2)
	b.enter()

	// Through the whole of the evidence, opening a folded part on the way.
	jump("Limits", 40)
	jump("The spec, with its defaults filled in", 1)
	b.sees("known_after_months: 12")
	b.tabTo("Comment", 3)

	b.open("/models/pd/versions/1")
	toReview()
	b.tabTo("Comment", 2)
	b.do(chromedp.KeyEvent("Read."))
	jump("Conditions and expiry", 2)
	b.tabTo("Conditions", 1)
	b.do(chromedp.KeyEvent("Small loans."))
	b.tabTo("Approve", 6)
	b.enter()
	b.sees("Approved version 1", "Small loans.")

	toReview()
	b.tabTo("Make it the champion", 1)
	b.enter()
	if champion, err := b.Registry.Version(t.Context(), user(access.Validator), registry.Ref{Model: "pd", Alias: registry.Champion}); err != nil || champion.Version != 1 {
		t.Errorf("the champion is version %d: %v", champion.Version, err)
	}
}
