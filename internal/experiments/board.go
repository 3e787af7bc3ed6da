package experiments

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/ballast-risk/ballast/internal/engine/parallel"
	"github.com/ballast-risk/ballast/internal/experiments/db"
	"github.com/ballast-risk/ballast/internal/platform/jobs"
)

// board lets the runners of one build share a phase of a run, through the database.
type board struct {
	ctx   context.Context
	q     *db.Queries
	run   int64
	build string
	phase string
}

// The phases that runners share. Between them, the fitting is shared as tasks.
const preparing, concluding = "preparing ", "concluding "

func (w *Worker) team(ctx context.Context, run int64, phase string) *parallel.Team {
	return &parallel.Team{Board: board{ctx, w.q, run, w.build, phase}, Patience: jobs.Lease}
}

func (b board) Claim(stage string, item int) bool {
	rows, err := b.q.ClaimItem(b.ctx, db.ClaimItemParams{RunID: b.run, Build: b.build, Stage: b.phase + stage, Item: item})
	abortOn(err)
	return rows > 0
}

func (b board) Post(stage string, item int, result []byte) {
	abortOn(b.q.PostItem(b.ctx, db.PostItemParams{RunID: b.run, Build: b.build, Stage: b.phase + stage, Item: item, Result: result}))
}

func (b board) Fetch(stage string, item int) []byte {
	result, err := b.q.ItemResult(b.ctx, db.ItemResultParams{RunID: b.run, Build: b.build, Stage: b.phase + stage, Item: item})
	if !errors.Is(err, pgx.ErrNoRows) {
		abortOn(err)
	}
	return result
}

func abortOn(err error) {
	if err != nil {
		parallel.Abort(err)
	}
}
