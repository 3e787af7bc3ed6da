package datasets

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/words"
	"github.com/ballast-risk/ballast/internal/platform/datasets/db"
	"github.com/ballast-risk/ballast/internal/platform/page"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
)

// Erased is what an erasure did to one dataset.
type Erased struct {
	Searched bool           // false if the dataset has rows and no id column
	Rows     int            // summed over its versions
	Hashes   map[int]string // the new hash of each version that lost rows
	Has      func(id string) bool
	Redact   func(message string) string // takes out the erased ids that it quotes
}

// eraser rewrites the parts of one dataset.
type eraser struct {
	store
	banned  banned
	columns []string        // that hold ids
	done    map[string]part // by a part's chunks, since versions share most of their parts
}

// Erase takes an erasure's people out of every version of a dataset. It is the one
// change that a version can undergo. The caller checks permission.
func Erase(ctx context.Context, tx pgx.Tx, erasure int64, dataset string) (result Erased, err error) {
	e := eraser{store: store{db.New(tx), dataset, new(cache)}, done: map[string]part{}}
	deleted, err := e.q.LockAgainstRuns(ctx, dataset)
	if err != nil {
		return result, err
	}
	if e.banned, err = e.store.banned(ctx, erasure); err != nil {
		return result, err
	}
	rows, err := e.q.Versions(ctx, db.VersionsParams{Dataset: dataset, Before: math.MaxInt64, Size: math.MaxInt32})
	versions, err := page.Convert(rows, err, versionOf)
	if err != nil {
		return result, err
	}
	slices.Reverse(versions)
	var columns []Column
	for _, v := range versions {
		columns = append(columns, v.Columns...)
	}
	if e.columns, err = e.idColumns(ctx, "", columns); err != nil {
		return result, err
	}
	result = Erased{
		Searched: deleted || len(versions) == 0 || e.columns != nil, Hashes: map[int]string{}, Has: e.banned.has, Redact: e.banned.redact,
	}
	return result, e.eraseVersions(ctx, versions, &result)
}

func (e *eraser) eraseVersions(ctx context.Context, versions []Version, result *Erased) error {
	partsOf := map[int][]part{} // of the versions that retention has left
	for _, v := range versions {
		if err := e.eraseNotices(ctx, v); err != nil {
			return err
		}
		whole, err := e.whole(ctx, v)
		if errors.Is(err, refusal.Gone) {
			continue
		}
		if err != nil {
			return err
		}
		parts, err := e.eraseParts(ctx, whole)
		if err != nil {
			return err
		}
		partsOf[v.Version] = parts
		rows, hash := rowsAndHash(parts)
		if rows == v.Rows {
			continue
		}
		result.Rows += v.Rows - rows
		result.Hashes[v.Version] = hash
		if err := e.q.EraseVersion(ctx, db.EraseVersionParams{Dataset: e.dataset, Version: v.Version, RowCount: rows, SHA256: hash}); err != nil {
			return err
		}
	}
	if result.Rows == 0 {
		return nil
	}
	return e.replaceParts(ctx, partsOf)
}

func (e *eraser) eraseNotices(ctx context.Context, v Version) error {
	notices := slices.Clone(v.Notices)
	for i, n := range notices {
		notices[i].Message = e.banned.redact(n.Message)
	}
	if slices.Equal(notices, v.Notices) {
		return nil
	}
	text, _ := json.Marshal(notices) // they are only text
	return e.q.SetNotices(ctx, db.SetNoticesParams{Dataset: e.dataset, Version: v.Version, Notices: text})
}

func (e *eraser) eraseParts(ctx context.Context, b block) (parts []part, err error) {
	var ids []int
	for j, c := range b.stored {
		if slices.Contains(e.columns, c.Name) {
			ids = append(ids, j)
		}
	}
	if ids == nil {
		return b.parts, nil
	}
	for _, p := range b.parts {
		key := string(slices.Concat(p.Chunks...))
		left, done := e.done[key]
		if !done {
			if left, err = e.erasePart(ctx, p, ids); err != nil {
				return nil, err
			}
			e.done[key] = left
		}
		if left.RowCount > 0 {
			parts = append(parts, part{Month: p.Month, RowCount: left.RowCount, Chunks: left.Chunks})
		}
	}
	return parts, nil
}

// erasePart reads a part's other columns only if its ids, at these positions, hold someone to erase.
func (e *eraser) erasePart(ctx context.Context, p part, ids []int) (part, error) {
	columns, err := e.fetch(ctx, table.Gather(p.Chunks, ids))
	if err != nil {
		return p, err
	}
	kept := e.banned.kept(&table.Table{Columns: columns}, e.columns)
	if len(kept) == p.RowCount {
		return p, nil
	}
	left := part{RowCount: len(kept)}
	w := newWriter(e.store, nil)
	if len(kept) == 0 {
		return left, nil
	}
	for batch := range slices.Chunk(p.Chunks, batchWidth(p.RowCount)) {
		if columns, err = e.fetch(ctx, batch); err != nil {
			return p, err
		}
		left.Chunks = append(left.Chunks, w.put(ctx, (&table.Table{Columns: columns}).Take(kept).Columns)...)
		if err := w.wait(); err != nil {
			return p, err
		}
	}
	return left, nil
}

// replaceParts lays out the versions' parts afresh, since a part that was emptied moves those after it.
func (s store) replaceParts(ctx context.Context, partsOf map[int][]part) error {
	if err := s.q.DeleteParts(ctx, s.dataset); err != nil {
		return err
	}
	var previous []part
	for _, version := range slices.Sorted(maps.Keys(partsOf)) {
		if err := s.placeParts(ctx, version, previous, partsOf[version]); err != nil {
			return err
		}
		previous = partsOf[version]
	}
	return s.q.DeleteUnusedChunks(ctx, s.dataset)
}

// Delete removes the rows of every version of a dataset, and its query. The caller checks permission.
func Delete(ctx context.Context, tx pgx.Tx, dataset string) error {
	s := store{db.New(tx), dataset, new(cache)}
	if _, err := s.q.LockAgainstRuns(ctx, dataset); err != nil {
		return err
	}
	if err := s.q.DeleteDataset(ctx, dataset); err != nil {
		return err
	}
	return s.replaceParts(ctx, nil)
}

// Intact refuses a version that has lost rows since a moment, or whose hash is no longer this one, unless that
// is empty. No erasure or deletion can then touch it until tx ends.
func Intact(ctx context.Context, tx pgx.Tx, dataset string, version int, since time.Time, hash string) error {
	q := db.New(tx)
	deleted, err := q.HoldDataset(ctx, dataset)
	if err != nil {
		return err
	}
	if deleted {
		return errDeleted(dataset)
	}
	v, err := findVersion(ctx, q, dataset, version)
	if err != nil || v.ErasedAt == nil || v.ErasedAt.Before(since) && (hash == "" || hash == v.SHA256) {
		return err
	}
	return refusal.Gone.Errorf("an erasure took rows out of version %d of dataset %q at %s, after the run had begun, so the data is no longer the same",
		version, dataset, words.Moment(*v.ErasedAt))
}

func errDeleted(dataset string) error {
	return refusal.Gone.Errorf("dataset %q has been deleted", dataset)
}
