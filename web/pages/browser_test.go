package pages_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/registry"
)

// patience is how long one step may take.
const patience = 45 * time.Second

// browser is Chromium on a site. Any warning or error in its console fails the test.
type browser struct {
	*site
	ctx context.Context
}

func (s *site) browser(more ...chromedp.ExecAllocatorOption) *browser {
	// chromedp turns the sandbox off only for root, who cannot have one.
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.DisableGPU, chromedp.WindowSize(1360, 900),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true))
	ctx, release := chromedp.NewExecAllocator(context.Background(), append(options, more...)...)
	ctx, closeTab := chromedp.NewContext(ctx)
	var watcher sync.WaitGroup
	s.t.Cleanup(func() {
		closeTab()
		release()
		watcher.Wait()
	})
	err := chromedp.Do(ctx)
	if errors.Is(err, exec.ErrNotFound) && os.Getenv("CI") == "" {
		s.t.Skip("Chromium is not installed: `make test` installs it")
	}
	check(s.t, err)
	messages := chromedp.Console(ctx)
	watcher.Go(func() {
		for m, err := range messages {
			if err == nil && m.Type != chromedp.ConsoleDebug && m.Type != chromedp.ConsoleInfo {
				s.t.Errorf("the console says, of %s: %s", m.URL, m)
			}
		}
	})
	return &browser{s, ctx}
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	check(b.t, chromedp.Do(ctx, steps...))
}

// follow clicks something, and waits for the page that it leads to.
func (b *browser) follow(selector string) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	if _, err := chromedp.RunResponse(ctx, chromedp.Click(selector)); err != nil {
		b.t.Fatalf("clicking %s: %v", selector, err)
	}
}

func (b *browser) open(path string) { b.do(chromedp.Navigate(b.url + path)) }

func named(name string) chromedp.CSS { return chromedp.CSS(fmt.Sprintf("[name=%q]", name)) }

func (b *browser) fill(name, text string) { b.do(chromedp.SendKeys(named(name), text)) }
func (b *browser) set(name, value string) { b.do(chromedp.SetValue(named(name), value)) }

func control(text string) string {
	return fmt.Sprintf(`//main//*[self::a or self::button][normalize-space()=%q]`, text)
}

func (b *browser) press(text string) { b.follow(control(text)) }

// sees waits until the page, or its frame, shows some texts, none of which has become a script.
func (b *browser) sees(texts ...string) {
	b.t.Helper()
	const shown = `[document, ...[...document.querySelectorAll("iframe")].map(f => f.contentDocument)]
		.map(d => d.scripts.length ? "A SCRIPT" : d.body.innerText + (d.querySelector("textarea")?.value ?? "")).join()`
	for _, text := range texts {
		for start := time.Now(); ; time.Sleep(50 * time.Millisecond) {
			page, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](shown)) // it fails while a page is loading
			if strings.Contains(page, "A SCRIPT") || time.Since(start) > patience {
				b.t.Fatalf("waiting for %q (%v), the page says: %.2000s", text, err, page)
			}
			if strings.Contains(page, text) {
				break
			}
		}
	}
}

func (b *browser) signIn(role string) {
	b.open(b.link(role))
	b.press("Sign in")
	b.sees(user(role).Name)
}

func (b *browser) signOut() { b.follow(".who button") }

func TestFromAFileToAChampionInABrowser(t *testing.T) {
	b := newSite(t).withRunner().browser()
	file := filepath.Join(t.TempDir(), "loans.csv")
	check(t, os.WriteFile(file, loans(), 0o600))

	const password = "four quite unrelated words"
	b.signIn(access.Modeller)
	b.press("Choose a password")
	b.fill("password", password)
	b.fill("again", password)
	b.press("Save the password")
	b.signOut()
	b.open("/upload")
	b.fill("name", "modeller-1")
	b.fill("password", password)
	b.press("Sign in")

	b.do(chromedp.SetUploadFiles(named("file"), []string{file}))
	b.fill("dataset", "loans")
	b.do(chromedp.Click(control("Preview")))
	b.sees("12,000 rows", hostile, chinese)
	b.do(chromedp.Click(control("Upload")))
	b.sees("Stored version 1 of loans")

	b.open("/datasets/loans")
	b.sees(hostile, chinese)
	b.press("New experiment")
	b.fill("experiment", "pd")
	b.set("outcome", "default")
	b.set("time", "issued")
	b.fill("known_after_months", "12")
	b.press("Draft the spec")
	b.sees("dataset: loans", "known_after_months: 12")

	b.set("spec", strings.Replace(quickSpec, `"<script>"`, `"<script>s"`, 1))
	b.press("Check")
	b.sees("line 6", hostile)
	b.set("spec", quickSpec)
	b.press("Check")
	b.sees("The spec is sound", "02:00 CST")
	b.open("/runs")
	b.do(chromedp.NavigateBack())
	b.sees("The spec is sound", "zone: Asia/Shanghai")
	b.press("Save and run")
	b.sees("Leaderboard")
	b.signOut()

	b.signIn(access.Validator)
	b.press("Review")
	b.do(chromedp.Click(`//summary[.="Variables"]`))
	b.sees("What is wrong with it?", hostile, chinese)
	b.fill("comment", "Checked "+hostile)
	b.press("Approve")
	b.do(chromedp.Click(`//summary[.="Lineage and reviews"]`))
	b.sees("Approved version 1", "Checked "+hostile)
	b.press("Make it the champion")
	champion, err := b.Registry.Fetch(t.Context(), user(access.Client), registry.Ref{Model: "pd", Alias: "champion"})
	if err != nil || champion.Version.Version != 1 {
		t.Fatalf("a client fetches version %d: %v", champion.Version.Version, err)
	}

	b.open("/models/pd/versions/1/score")
	b.fill("x0", "1")
	b.press("Score")
	b.sees("of a bad outcome", hostile, chinese)
	for _, path := range []string{"/runs/1/candidates/8", "/compare?run=1&run=1", "/models/pd/stability", "/experiments/pd/revisions"} {
		b.open(path)
		b.sees(hostile, chinese)
	}

	// On a phone, tables and charts scroll inside a page that does not.
	b.do(chromedp.EmulateViewport(390, 844))
	for _, r := range routes {
		if path := strings.TrimPrefix(r.example(), "GET "); r.isPage() && user(access.Validator).Can(r.who) {
			b.open(path)
			b.sees("Ballast")
			if width, err := chromedp.Run(b.ctx, chromedp.Evaluate[int]("document.documentElement.scrollWidth")); err != nil || width > 390 {
				t.Errorf("%s is %d pixels wide: %v", path, width, err)
			}
			const offScreen = `[...document.querySelectorAll("button, .button, nav a, summary, [type=checkbox]")]
				.filter(e => e.checkVisibility() && e.getBoundingClientRect().left > 370).map(e => e.textContent).join()`
			if found, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](offScreen)); err != nil || found != "" {
				t.Errorf("%s has actions off the screen: %s %v", path, found, err)
			}
			const nameless = `[...document.querySelectorAll("a, button, input, select, textarea, summary")]
				.filter(e => !e.hidden && e.type != "hidden" && !` + nameOf + `(e)).map(e => e.outerHTML).join()`
			if found, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](nameless)); err != nil || found != "" {
				t.Errorf("%s has controls without a name: %s %v", path, found, err)
			}
		}
	}
}
