// Package runview presents a server's runs, for the API and the pages alike. It joins
// the platform's records to package report, which knows only the engine.
package runview

import (
	"context"
	"fmt"
	"strings"

	"github.com/ballast-risk/ballast/internal/engine/results"
	"github.com/ballast-risk/ballast/internal/engine/words"
	"github.com/ballast-risk/ballast/internal/experiments"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/registry"
	"github.com/ballast-risk/ballast/web/report"
)

// File returns one of a run's files. The report is drawn afresh, with the reviews so far.
func File(ctx context.Context, s *experiments.Service, by access.User, id int64, name string) (experiments.Download, error) {
	if name != results.Report {
		return s.File(ctx, by, id, name)
	}
	run, err := Report(ctx, s, by, id)
	if err != nil {
		return experiments.Download{}, err
	}
	page, err := report.HTML(run)
	return experiments.DownloadOf(page), err
}

// Report returns a run as package report draws it.
func Report(ctx context.Context, s *experiments.Service, by access.User, id int64) (report.Run, error) {
	r, err := s.Report(ctx, by, id)
	if err != nil {
		return report.Run{}, err
	}
	v := r.Version
	if v == nil {
		return report.Alone(r.Result), nil
	}
	version := &report.Version{
		Number: v.Version, Parent: v.Lineage.Parent, Kept: v.Lineage.Kept, PastChampion: !v.FacesChampion(),
		Standing: Standing(*v), Lineage: lineage(r.Run, *v),
		PreviousSpec: r.PreviousSpec, ChampionSpec: r.ChampionSpec,
	}
	for _, review := range r.Reviews {
		version.Reviews = append(version.Reviews, report.Review{
			At: review.CreatedAt, By: review.Reviewer, Decision: review.Decision, Void: review.Void,
			Comment: review.Comment, Conditions: review.Conditions, Override: review.Override,
		})
	}
	if v.Findings != nil { // which a server has added to
		r.Result.Findings = v.Findings
	}
	return report.Run{Result: r.Result, Gates: v.Gates, Champion: v.Comparison(), Version: version}, nil
}

// Standing returns a version's state as package report draws it.
func Standing(v registry.Version) report.Standing {
	inForce := v.State == registry.Pending || v.State == registry.Approved
	return report.Standing{
		State: v.State, Overridden: v.GateTitles(v.Overridden), Conditional: inForce && len(v.Conditions) > 0, SupersededBy: v.SupersededBy,
	}
}

func lineage(run experiments.Run, v registry.Version) []report.Fact {
	l := v.Lineage
	facts := []report.Fact{
		{Name: "Run", Value: fmt.Sprintf("%d, started by %s", l.Run, run.StartedBy)},
		{Name: "Registered", Value: words.Moment(v.CreatedAt)},
		{Name: "Model", Value: fmt.Sprintf("%s, version %d", v.Name, v.Version), Note: "SHA-256 " + v.SHA256},
		{Name: "Data", Value: fmt.Sprintf("%s, version %d", l.Dataset, l.DatasetVersion), Note: "SHA-256 " + l.DataSHA256},
		{Name: "Spec", Value: fmt.Sprint("Revision ", l.SpecRevision), Note: "SHA-256 " + l.SpecSHA256},
		{Name: "Build", Value: l.Build, Note: fmt.Sprint("Engine revision ", l.EngineRevision)},
		{Name: "Had a hand in it", Value: strings.Join(v.Contributors, ", ")},
		{Name: "Policy", Value: "The default"},
	}
	if v.PolicyRevision > 0 {
		facts[len(facts)-1].Value = fmt.Sprint("Revision ", v.PolicyRevision)
	}
	if l.External != "" {
		facts = append(facts, report.Fact{Name: "Origin", Value: "Built elsewhere", Note: "SHA-256 " + l.External})
	}
	if l.Kept > 0 {
		facts = append(facts, report.Fact{Name: "Started from", Value: fmt.Sprint("The card of version ", l.Kept), Note: "SHA-256 " + l.KeptSHA256})
	}
	if v.ExpiresAt != nil {
		facts = append(facts, report.Fact{Name: "Approval ends", Value: words.Moment(*v.ExpiresAt)})
	}
	return facts
}
