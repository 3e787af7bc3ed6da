package experiments

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/klauspost/compress/zstd"

	"github.com/ballast-risk/ballast/internal/engine/parallel"
	"github.com/ballast-risk/ballast/internal/engine/results"
	"github.com/ballast-risk/ballast/internal/experiments/db"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/audit"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
	"github.com/ballast-risk/ballast/internal/validation"
)

// These fail only on invalid options.
var (
	compressor, _   = zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest))
	decompressor, _ = zstd.NewReader(nil)
)

// packFiles returns a run's files as they are stored.
func packFiles(run int64, result *validation.Result) ([]db.CreateFileParams, error) {
	files, err := results.Kept(result.Result)
	if err != nil {
		return nil, refusal.Invalid.Wrap(err)
	}
	names, rows := slices.Collect(maps.Keys(files)), make([]db.CreateFileParams, len(files))
	parallel.For(len(rows), func(i int) {
		rows[i] = db.CreateFileParams{RunID: run, Name: names[i], Data: compressor.EncodeAll(files[names[i]], nil)}
	})
	compress := func(lines []byte) []byte {
		return slices.Clone(compressor.EncodeAll(lines, nil)) // without the room that it did not need
	}
	for part, data := range results.PredictionParts(result, compress) {
		rows = append(rows, db.CreateFileParams{RunID: run, Name: results.Predictions, Part: part, Data: data})
	}
	return rows, nil
}

// eachPart visits the compressed parts of a stored file. It returns pgx.ErrNoRows if there is none.
func eachPart(ctx context.Context, q *db.Queries, run int64, name string, visit func(part int, data []byte) error) error {
	for part := 0; ; part++ {
		data, err := q.File(ctx, db.FileParams{RunID: run, Name: name, Part: part})
		if errors.Is(err, pgx.ErrNoRows) && part > 0 {
			return nil
		}
		if err != nil {
			return err
		}
		if err := visit(part, data); err != nil {
			return err
		}
	}
}

// File returns one of a run's stored files. Its report is not stored: package runview draws it from Report.
func (s *Service) File(ctx context.Context, by access.User, id int64, name string) (Download, error) {
	if err := by.Require(access.Read); err != nil {
		return Download{}, err
	}
	if name == results.Predictions {
		return s.predictions(ctx, by, id)
	}
	if !slices.Contains(results.Names, name) {
		return Download{}, refusal.NotFound.Errorf("a run has no file %q: it has %s, and %s", name, strings.Join(results.Names, ", "), results.Predictions)
	}
	data, err := s.stored(ctx, by, id, name)
	if err == nil && name == results.Model {
		err = audit.Note(ctx, s.pool, by.Name, "version.fetched", fmt.Sprint("runs/", id), audit.Detail{"file": name})
	}
	return data, err
}

// predictions has a line for each loan, so fewer roles may read it, and each reading is on record.
func (s *Service) predictions(ctx context.Context, by access.User, id int64) (Download, error) {
	if err := by.Require(access.Promote); err != nil {
		return Download{}, err
	}
	data, err := s.stored(ctx, by, id, results.Predictions)
	if errors.Is(err, pgx.ErrNoRows) {
		return Download{}, refusal.NotFound.Errorf("run %d has no predictions, because they were erased or its release kept none; run the experiment again", id)
	}
	if err != nil {
		return Download{}, err
	}
	return data, audit.Note(ctx, s.pool, by.Name, "predictions.fetched", fmt.Sprint("runs/", id), audit.Detail{})
}

func (s *Service) stored(ctx context.Context, by access.User, id int64, name string) (Download, error) {
	run, err := s.Run(ctx, by, id)
	if err != nil {
		return Download{}, err
	}
	if run.State != Succeeded {
		return Download{}, refusal.NotFound.Errorf("run %d has no files, because its state is %s", id, run.State)
	}
	var file Download
	err = eachPart(ctx, s.q, *cmp.Or(run.SameAs, &id), name, func(_ int, data []byte) error { return file.add(data) })
	return file, err
}
