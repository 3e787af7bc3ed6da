package experiments

import (
	"bytes"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/ballast-risk/ballast/internal/engine/results"
	"github.com/ballast-risk/ballast/internal/experiments/db"
	"github.com/ballast-risk/ballast/internal/platform/datasets"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
)

// ErasePredictions takes erased people out of the predictions of a dataset's runs, and counts the lines. Where a run's
// data held one of them and its file has no ids to tell which, the whole file goes. The caller checks permission.
func ErasePredictions(ctx context.Context, tx pgx.Tx, dataset string, erased datasets.Erased) (lines int, err error) {
	q := db.New(tx)
	runs, err := q.RunsWithFile(ctx, db.RunsWithFileParams{Dataset: dataset, Name: results.Predictions})
	if err != nil {
		return 0, err
	}
	for _, run := range runs {
		if erased.Hashes[run.DatasetVersion] == "" {
			continue
		}
		n, err := erasePredictions(ctx, q, run.ID, erased.Has)
		if err != nil {
			return 0, fmt.Errorf("the predictions of run %d: %w", run.ID, err)
		}
		lines += n
	}
	return lines, nil
}

func erasePredictions(ctx context.Context, q *db.Queries, run int64, erased func(id string) bool) (lines int, err error) {
	hasIDs := true
	err = eachPart(ctx, q, run, results.Predictions, func(part int, data []byte) error {
		file, err := decompressor.DecodeAll(data, nil)
		if err != nil {
			return err
		}
		if part == 0 && bytes.HasPrefix(file, []byte("row,month,")) { // the id would come between the two
			hasIDs = false
			lines-- // the header
		}
		if !hasIDs {
			lines += bytes.Count(file, []byte("\n"))
			return nil
		}
		kept, n, err := withoutPeople(file, part == 0, erased)
		if err != nil || n == 0 {
			return err
		}
		lines += n
		data = compressor.EncodeAll(kept, []byte{})
		return q.ReplaceFile(ctx, db.ReplaceFileParams{RunID: run, Name: results.Predictions, Part: part, Data: data})
	})
	if err != nil || hasIDs {
		return lines, err
	}
	return lines, q.DeleteFile(ctx, db.DeleteFileParams{RunID: run, Name: results.Predictions})
}

// withoutPeople keeps any header and every other line of a part of predictions.csv byte for byte.
func withoutPeople(file []byte, hasHeader bool, erased func(id string) bool) (kept []byte, lines int, err error) {
	reader := csv.NewReader(bytes.NewReader(file))
	reader.ReuseRecord = true
	for {
		from := reader.InputOffset()
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return kept, lines, nil
		}
		if err != nil {
			return nil, 0, err
		}
		// An id that could run as a formula was written after an apostrophe.
		if id := cells[1]; (from > 0 || !hasHeader) && (erased(id) || erased(strings.TrimPrefix(id, "'"))) {
			lines++
			continue
		}
		kept = append(kept, file[from:reader.InputOffset()]...)
	}
}

// EraseFromErrors takes erased people's ids out of the errors of a dataset's runs. The caller checks permission.
func EraseFromErrors(ctx context.Context, tx pgx.Tx, dataset string, erased datasets.Erased) error {
	q := db.New(tx)
	runs, err := q.RunErrors(ctx, dataset)
	if err != nil {
		return err
	}
	for _, run := range runs {
		redacted := erased.Redact(run.Error)
		if redacted == run.Error {
			continue
		}
		if err := q.SetRunError(ctx, db.SetRunErrorParams{ID: run.ID, Error: &redacted}); err != nil {
			return err
		}
	}
	return nil
}

// LeaveDataset deletes the predictions of a dataset's runs. It refuses while a schedule
// would go on running on that dataset. The caller checks permission.
func LeaveDataset(ctx context.Context, tx pgx.Tx, dataset string) error {
	q := db.New(tx)
	active, err := q.SpecsOnDataset(ctx, dataset)
	if err != nil {
		return err
	}
	for _, e := range active {
		if sp, err := parse(e.Spec); err == nil && sp.Schedule != nil {
			return refusal.Conflict.Errorf("experiment %q is scheduled to run on this dataset: have a modeller pause it first", e.Name)
		}
	}
	runs, err := q.RunsWithFile(ctx, db.RunsWithFileParams{Dataset: dataset, Name: results.Predictions})
	if err != nil {
		return err
	}
	for _, run := range runs {
		if err := q.DeleteFile(ctx, db.DeleteFileParams{RunID: run.ID, Name: results.Predictions}); err != nil {
			return err
		}
	}
	return nil
}

// checkIntact refuses a run whose data has lost rows since it began. hash is that of the data as it was loaded, if known.
func checkIntact(ctx context.Context, tx pgx.Tx, r db.Run, hash string) error {
	return datasets.Intact(ctx, tx, r.Dataset, *r.DatasetVersion, *r.StartedAt, hash)
}
