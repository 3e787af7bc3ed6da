package experiments

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/results"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/words"
	"github.com/ballast-risk/ballast/internal/experiments/db"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/page"
	"github.com/ballast-risk/ballast/internal/registry"
	"github.com/ballast-risk/ballast/web/report"
)

// Result returns what a run found, as results.Unpack gives it.
func (s *Service) Result(ctx context.Context, by access.User, id int64) (*record.Result, error) {
	data, err := s.stored(ctx, by, id, results.Packed)
	if err != nil {
		return nil, err
	}
	return results.Unpack(data)
}

// Report returns a run's result with its version's gates, lineage and reviews as they are now.
func (s *Service) Report(ctx context.Context, by access.User, id int64) (report.Run, error) {
	result, err := s.Result(ctx, by, id)
	if err != nil {
		return report.Run{}, err
	}
	run, err := s.Run(ctx, by, id)
	if err == nil && run.SameAs != nil {
		run, err = s.Run(ctx, by, *run.SameAs)
	}
	if err != nil || run.ModelVersion == nil {
		return report.Alone(result), err
	}
	v, err := s.registry.Version(ctx, by, registry.Ref{Model: run.Experiment, Version: *run.ModelVersion})
	if err != nil {
		return report.Run{}, err
	}
	record := &report.Version{Number: v.Version, Parent: v.Lineage.Parent, State: v.State, Lineage: lineage(run, v)}
	if record.PreviousSpec, err = s.specOf(ctx, v.Name, v.Version-1); err != nil {
		return report.Run{}, err
	}
	if c := v.Evidence.Champion; c != nil {
		if record.ChampionSpec, err = s.specOf(ctx, v.Name, c.Version); err != nil {
			return report.Run{}, err
		}
	}
	record.Reviews, err = s.reviews(ctx, by, v)
	return report.Run{Result: result, Gates: v.Gates, Champion: v.Evidence.Champion, Version: record}, err
}

// specOf returns the spec of a model's version, or nil if there is none that this build can parse.
func (s *Service) specOf(ctx context.Context, name string, version int) (*spec.Spec, error) {
	text, err := s.q.VersionSpec(ctx, db.VersionSpecParams{Model: name, Version: version})
	if err != nil && !errors.Is(err, pgx.ErrNoRows) {
		return nil, err
	}
	sp, _ := parse(text)
	return sp, nil
}

func (s *Service) reportFile(ctx context.Context, by access.User, id int64) ([]byte, error) {
	run, err := s.Report(ctx, by, id)
	if err != nil {
		return nil, err
	}
	return report.HTML(run)
}

func lineage(run Run, v registry.Version) []report.Fact {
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
	if v.ExpiresAt != nil {
		facts = append(facts, report.Fact{Name: "Approval ends", Value: words.Moment(*v.ExpiresAt)})
	}
	return facts
}

// reviews lists all of a version's, the newest first.
func (s *Service) reviews(ctx context.Context, by access.User, v registry.Version) (all []report.Review, err error) {
	for next := new(string); next != nil; {
		found, err := s.registry.Reviews(ctx, by, v.Name, v.Version, page.Request{Cursor: *next})
		if err != nil {
			return nil, err
		}
		for _, r := range found.Items {
			all = append(all, report.Review{At: r.CreatedAt, By: r.Reviewer, Decision: r.Decision, Comment: r.Comment, Conditions: r.Conditions, Override: r.Override})
		}
		next = found.Next
	}
	return all, nil
}
