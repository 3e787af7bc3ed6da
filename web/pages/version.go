package pages

import (
	"time"

	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/engine/words"
	"github.com/ballast-risk/ballast/internal/experiments"
	"github.com/ballast-risk/ballast/internal/platform/monitoring"
	"github.com/ballast-risk/ballast/internal/platform/page"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
	"github.com/ballast-risk/ballast/internal/registry"
	"github.com/ballast-risk/ballast/web/report"
	"github.com/ballast-risk/ballast/web/runview"
)

// ref is the version that the path names.
func (v *visit) ref() registry.Ref { return registry.Ref{Model: v.name(), Version: v.number("n")} }

type versionView struct {
	registry.Version
	evidence      report.Run
	reproductions page.Of[registry.Reproduction]
	champion      registry.Version // the zero version if there is none
	openFindings  int
	alerts        []monitoring.Alert // the model's ongoing ones, the most harmful first
}

func (s *site) version(v *visit) (err error) {
	var shown versionView
	if shown.Version, err = s.Registry.Version(v.ctx, v.by, v.ref()); err != nil {
		return err
	}
	if shown.evidence, err = runview.Report(v.ctx, s.Experiments, v.by, shown.Lineage.Run); err != nil {
		return err
	}
	if shown.champion, err = s.behind(v, registry.Champion); err != nil {
		return err
	}
	shown.reproductions, err = s.Registry.Reproductions(v.ctx, v.by, v.name(), v.number("n"), v.page(3))
	if err != nil {
		return err
	}
	entry, err := s.Registry.Model(v.ctx, v.by, v.name())
	if err != nil {
		return err
	}
	shown.openFindings = entry.OpenFindings
	shown.alerts, err = page.All(func(r page.Request) (page.Of[monitoring.Alert], error) {
		return s.Monitoring.Alerts(v.ctx, v.by, monitoring.Filter{Model: v.name(), Ongoing: true, Order: "harm"}, r)
	})
	if err != nil {
		return err
	}
	return v.show(versionPage(v, shown))
}

func (s *site) review(v *visit) error {
	verdict := registry.Verdict{
		Decision: v.field("decision"), SHA256: v.field("sha256"), Basis: v.field("basis"),
		Comment: v.text("comment"), Conditions: v.text("conditions"), Override: v.text("override"),
	}
	if v.checked("expires") {
		day, err := time.Parse(time.DateOnly, v.field("expires"))
		if err != nil {
			return refusal.Setting("expires_at", "`expires_at` must be a date, written as 2030-12-31")
		}
		verdict.ExpiresAt = &day
	}
	r, err := s.Registry.Review(v.ctx, v.by, v.name(), v.number("n"), verdict)
	if err != nil {
		return err
	}
	path := at("models", r.Model, "versions", r.Version)
	if r.ApprovalsNeeded > 0 {
		return v.done(path, "Recorded your review. It takes effect with that of %s.", words.Count(r.ApprovalsNeeded, "more validator"))
	}
	if len(r.AlsoRevoked) > 0 {
		return v.done(path, "Revoked version %d, and %s with the same model.json.", r.Version, words.Count(len(r.AlsoRevoked), "other"))
	}
	return v.done(path, "%s version %d.", either(r.Decision == registry.Renew, "Renewed", words.Capital(r.State)), r.Version)
}

func (s *site) reproduce(v *visit) error {
	r, err := s.Registry.Reproduce(v.ctx, v.by, v.name(), v.number("n"))
	if err != nil {
		return err
	}
	return v.done(at("models", r.Model, "versions", r.Version), "A runner will fit this version again. Reload the page to see whether it matches.")
}

func (s *site) export(v *visit) error {
	file, err := s.Serving.Export(v.ctx, v.by, v.ref(), v.c.Param("format"), model.SQLOptions{Dialect: v.c.Query("dialect")})
	if err != nil {
		return err
	}
	return v.download(file.Name, experiments.DownloadOf(file.Content))
}
