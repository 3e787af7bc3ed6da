package experiments

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/klauspost/compress/zstd"

	"github.com/ballast-risk/ballast/internal/access"
	"github.com/ballast-risk/ballast/internal/experiments/db"
	"github.com/ballast-risk/ballast/internal/refusal"
)

// These fail only on invalid options.
var (
	compressor, _   = zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest))
	decompressor, _ = zstd.NewReader(nil)
)

func saveFiles(ctx context.Context, q *db.Queries, run int64, files map[string][]byte) error {
	for name, data := range files {
		if err := q.CreateFile(ctx, db.CreateFileParams{RunID: run, Name: name, Data: compressor.EncodeAll(data, nil)}); err != nil {
			return err
		}
	}
	return nil
}

// File returns one of the files that a run wrote.
func (s *Service) File(ctx context.Context, by access.User, id int64, name string) ([]byte, error) {
	run, err := s.Run(ctx, by, id)
	if err != nil {
		return nil, err
	}
	if run.State != Succeeded {
		return nil, refusal.NotFound.Errorf("run %d has no files, because its state is %s", id, run.State)
	}
	id = *cmp.Or(run.SameAs, &id)
	data, err := s.q.File(ctx, db.FileParams{RunID: id, Name: name})
	if errors.Is(err, pgx.ErrNoRows) {
		var names []string
		if names, err = s.q.FileNames(ctx, id); err == nil {
			err = refusal.NotFound.Errorf("run %d has no file %q: it has %s", id, name, strings.Join(names, ", "))
		}
	}
	if err != nil {
		return nil, err
	}
	return decompressor.DecodeAll(data, nil)
}
