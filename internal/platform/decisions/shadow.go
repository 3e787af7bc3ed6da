package decisions

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"

	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/decisions/db"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
	"github.com/ballast-risk/ballast/internal/registry"
)

const (
	// shadowBytes bounds the memory of the requests that wait for their shadow. Past it they get none.
	shadowBytes = 128 << 20
	// A record in memory takes about recordBytes, and fieldBytes for each field beside its text.
	recordBytes, fieldBytes = 512, 96
)

// shadowReader may score with a version that is not approved yet.
var shadowReader = access.User{Name: access.Runner, Roles: []string{access.Viewer}}

// shadowed is a request that was answered and logged.
type shadowed struct {
	Batch
	first key
	size  int
}

// shadowQueue never makes a request wait.
type shadowQueue struct {
	mu      sync.Mutex
	waiting []shadowed
	bytes   int
	dropped int
}

func (q *shadowQueue) add(b Batch, first key) {
	r := shadowed{b, first, len(b.Records)}
	r.Results = nil
	if b.Reread != nil {
		r.Records = nil
	}
	bytes := b.FileBytes + recordBytes*len(r.Records)
	for _, record := range r.Records {
		for _, field := range record {
			text, _ := field.(string)
			bytes += fieldBytes + len(text)
		}
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.bytes+bytes > shadowBytes {
		q.dropped += r.size
		return
	}
	q.waiting = append(q.waiting, r)
	q.bytes += bytes
}

func (q *shadowQueue) take() (waiting []shadowed, dropped int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	waiting, dropped = q.waiting, q.dropped
	q.waiting, q.bytes, q.dropped = nil, 0, 0
	return waiting, dropped
}

// ScoreShadows scores and logs the shadows of the requests that this process has answered since the last call.
// What it cannot write is lost, and those decisions have no shadow.
func (s *Service) ScoreShadows(ctx context.Context) (failures error) {
	waiting, dropped := s.shadows.take()
	if dropped > 0 {
		slog.Warn("the shadow fell behind, so some decisions have none", "decisions", dropped)
	}
	byShadow := map[registry.Ref][]shadowed{}
	for _, r := range waiting {
		ref := registry.Ref{Model: r.Name, Version: *r.Shadow}
		byShadow[ref] = append(byShadow[ref], r)
	}
	for ref, requests := range byShadow {
		failures = errors.Join(failures, s.scoreShadow(ctx, ref, requests))
	}
	return failures
}

func (s *Service) scoreShadow(ctx context.Context, ref registry.Ref, requests []shadowed) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("the shadow of %q panicked: %v", ref.Model, p)
		}
	}()
	_, m, withdrawn := s.registry.Open(ctx, shadowReader, ref)
	if withdrawn != nil && !errors.Is(withdrawn, refusal.Gone) {
		return withdrawn
	}
	var rows []db.CreateShadowScoresParams
	for _, r := range requests {
		records, unread := r.Records, withdrawn
		if unread == nil && r.Reread != nil {
			records, unread = r.reread(ctx, m)
		}
		for i := range r.size {
			row := db.CreateShadowScoresParams{
				Model: r.Name, Alias: r.Alias, At: r.first.At, Number: r.first.Number + int64(i), Version: ref.Version, Reasons: []byte("[]"),
			}
			if unread != nil {
				row.Error = unread.Error()
			} else {
				fillShadowScore(&row, m, records[i])
			}
			rows = append(rows, row)
		}
	}
	_, err = s.q.CreateShadowScores(ctx, rows)
	return err
}

// reread gives an error of its own, since the reader's may quote a cell.
func (r shadowed) reread(ctx context.Context, m *model.Model) ([]map[string]any, error) {
	records, err := r.Reread(ctx, m)
	if err != nil || len(records) != r.size {
		return nil, errors.New("the file could not be read as this version needs")
	}
	return records, nil
}

// fillShadowScore scores one record at a time, so that a bad one spoils no other.
func fillShadowScore(row *db.CreateShadowScoresParams, m *model.Model, record map[string]any) {
	results, err := m.ScoreRecords([]map[string]any{record})
	if input, ok := errors.AsType[*model.InputError](err); ok {
		err = fmt.Errorf("%q %s", input.Faults[0].Field, input.Faults[0].Message)
	}
	if err != nil {
		row.Error = err.Error()
		return
	}
	result := results[0]
	row.Prediction = &result.Prediction
	row.Score = result.Score
	row.Grade = result.Grade
	row.Reasons = encodeReasons(result)
}
