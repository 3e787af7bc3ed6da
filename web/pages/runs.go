package pages

import (
	"fmt"
	"time"

	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/experiments"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
	"github.com/ballast-risk/ballast/web/report"
	"github.com/ballast-risk/ballast/web/runview"
)

func (s *site) runRoutes() {
	s.route("GET /runs", access.Read, s.runs)
	s.route("GET /runs/:id", access.Read, s.run)
	s.action("POST /runs/:id/cancel", access.Develop, s.cancel, s.run)
	s.route("GET /runs/:id/candidates/:n", access.Read, s.candidate)
	s.route("GET /runs/:id/files/:file", access.Read, s.runFile)
	s.route("GET /compare", access.Read, orBack(s.compare, func(v *visit) error { return v.show(comparePage(v, nil)) }))
}

func (v *visit) runID() int64 { return int64(v.number("id")) }

func runName(id int64) string { return fmt.Sprint("Run ", id) }

func underWay(r experiments.Run) bool { return r.FinishedAt == nil }

func (s *site) runs(v *visit) error {
	all, err := s.Experiments.Runs(v.ctx, v.by, "", v.field("state"), v.page(usualPage))
	if err != nil {
		return err
	}
	return v.show(runsPage(v, all))
}

func (s *site) run(v *visit) error {
	run, err := s.Experiments.Run(v.ctx, v.by, v.runID())
	if err != nil {
		return err
	}
	if underWay(run) {
		// Less often as the run goes on, since each reload takes the keyboard's focus.
		seconds := min(1+int(time.Since(run.CreatedAt).Abs().Seconds())/4, 10)
		v.c.Header("Refresh", fmt.Sprintf("%d; url=%s", seconds, at("runs", run.ID)))
	}
	if run.ModelVersion == nil {
		return v.show(runWithoutResult(v, run))
	}
	evidence, err := runview.Report(v.ctx, s.Experiments, v.by, run.ID)
	if err != nil {
		return err
	}
	view := report.LeaderboardView{Sort: v.field("sort"), Descending: v.checked("desc"), Page: whole(v.field("page")), Base: at("runs", run.ID)}
	return v.show(runPage(v, run, evidence, view))
}

func (s *site) cancel(v *visit) error {
	run, err := s.Experiments.Cancel(v.ctx, v.by, v.runID())
	if err != nil {
		return err
	}
	return v.redirect(at("runs", run.ID))
}

func (s *site) candidate(v *visit) error {
	result, err := s.Experiments.Result(v.ctx, v.by, v.runID())
	if err != nil {
		return err
	}
	c := result.Candidate(v.number("n"))
	if c == nil {
		return refusal.NotFound.Errorf("run %d has no such candidate: its candidates are 1 to %d", v.runID(), len(result.Candidates))
	}
	return v.show(candidatePage(v, result, c))
}

func (s *site) runFile(v *visit) error {
	run, err := s.Experiments.Run(v.ctx, v.by, v.runID())
	if err != nil {
		return err
	}
	file := v.c.Param("file")
	data, err := runview.File(v.ctx, s.Experiments, v.by, run.ID, file)
	if err != nil {
		return err
	}
	// By its version, as the exports are, since a validator has many side by side.
	of := either(run.ModelVersion == nil, fmt.Sprint("run-", run.ID), blankIfNil(run.ModelVersion))
	return v.download(run.Experiment+"-"+of+"-"+file, data)
}

func (s *site) compare(v *visit) (err error) {
	chosen := v.form()["run"]
	if len(chosen) != 2 || whole(chosen[0]) < 0 || whole(chosen[1]) < 0 {
		return refusal.Invalid.Errorf("a comparison takes two runs: give both their numbers")
	}
	var (
		names   [2]string
		results [2]*record.Result
	)
	for i, text := range chosen {
		id := int64(whole(text))
		if results[i], err = s.Experiments.Result(v.ctx, v.by, id); err != nil {
			return err
		}
		names[i] = runName(id)
	}
	return v.show(comparePage(v, report.SideBySide(names[0], results[0], names[1], results[1])))
}
