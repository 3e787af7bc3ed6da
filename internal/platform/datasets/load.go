package datasets

import (
	"context"
	"runtime/debug"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/notice"
	"github.com/ballast-risk/ballast/internal/engine/population"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/words"
	"github.com/ballast-risk/ballast/internal/platform/datasets/db"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
)

const pastChanged = "past_values_changed"

// Data is a version as a spec sees it.
type Data struct {
	Version  Version
	Table    *table.Table
	Observed map[table.Month]population.Observation
	Notes    []notice.Notice

	reader *partReader // nil if the table is in memory
}

// Check refuses a spec that does not fit its dataset's latest version, and
// returns that version's number. It reads no rows. The caller checks permission.
func (s *Service) Check(ctx context.Context, sp *spec.Spec) (int, error) {
	v, err := findVersion(ctx, s.q, sp.Dataset, Latest)
	if err != nil {
		return 0, err
	}
	// One row, since the type of a blank column says nothing.
	sample := &table.Table{}
	for _, c := range v.Columns {
		switch {
		case c.Blank:
			sample.Columns = append(sample.Columns, table.Blank(c.Name, c.Type, 1))
		case c.Type == table.Text:
			sample.Columns = append(sample.Columns, table.NewStrings(c.Name, []string{"a"}))
		case c.Type == table.Date:
			sample.Columns = append(sample.Columns, table.NewDates(c.Name, []float64{0}))
		default:
			sample.Columns = append(sample.Columns, table.NewNumbers(c.Name, []float64{0}))
		}
	}
	if _, err := applyRead(sp, v, sample); err != nil {
		return 0, err
	}
	sample, err = sp.WithDerived(sample)
	if err == nil {
		_, err = sp.Predictors(sample)
	}
	return v.Version, refusal.Invalid.Wrap(err)
}

// Load returns a version of a spec's dataset, or the Latest, with the spec's derived columns.
// With only, it has just those columns, what they are made from, and any that the spec
// gives a type. The caller checks permission.
func (s *Service) Load(ctx context.Context, sp *spec.Spec, version int, only ...string) (*Data, error) {
	return s.data(ctx, sp, version, only, nil)
}

// data is Load or, given a reader, Open.
func (s *Service) data(ctx context.Context, sp *spec.Spec, version int, only []string, reader *partReader) (*Data, error) {
	v, err := findVersion(ctx, s.q, sp.Dataset, version)
	if err != nil {
		return nil, err
	}
	if len(only) > 0 {
		only = append(slices.Clone(only), sp.Columns.Time)
		only = append(only, sp.Derived().Origins(only...)...)
	}
	columns := slices.DeleteFunc(slices.Clone(v.Columns), func(c Column) bool {
		_, typed := sp.Read.Types[c.Name]
		return len(only) > 0 && !typed && !slices.Contains(only, c.Name)
	})
	chunks := store{s.q, v.Dataset, &s.cache}
	whole, err := chunks.whole(ctx, v)
	if err != nil {
		return nil, err
	}
	var t *table.Table
	if reader != nil {
		t = reader.open(ctx, chunks, whole, withStamps(columns))
	} else if t, err = chunks.load(ctx, whole, withStamps(columns)); err != nil {
		return nil, err
	}
	stamps := stampsOf(t)
	t.Columns = slices.Clone(t.Columns[:len(columns)]) // so that the stamps can be freed

	notes, err := applyRead(sp, v, t)
	if err != nil {
		return nil, err
	}
	if reader != nil {
		t, err = reader.derive(sp, t, only)
	} else {
		t, err = sp.WithDerived(t, only...)
	}
	if err != nil {
		return nil, refusal.Invalid.Wrap(err)
	}
	months, err := monthsOf(t, sp.Columns.Time)
	if err != nil {
		return nil, refusal.Invalid.Wrap(sp.Errorf("columns.time", "%v", err))
	}
	uploaded, err := chunks.uploadNotes(ctx, v, sp.Outcome.Column)
	notes = withoutIDs(append(uploaded, notes...), v.ID, sp.Columns.ID, sp.Columns.Entity)
	return &Data{Version: v, Table: t, Observed: observations(months, stamps), Notes: notes, reader: reader}, err
}

// uploadNotes returns a version's notices, and the earlier ones about changed values: a later
// upload does not make such a column safe. A revert has those that still held, and ends the rest.
func (s store) uploadNotes(ctx context.Context, v Version, outcome string) ([]notice.Notice, error) {
	first, err := s.q.LastRevert(ctx, db.LastRevertParams{Dataset: v.Dataset, Version: v.Version})
	if err != nil {
		return nil, err
	}
	earlier, err := s.q.LastNotices(ctx, db.LastNoticesParams{Dataset: v.Dataset, Code: pastChanged, First: first, Last: v.Version - 1})
	notes, present := slices.Clone(v.Notices), positions(v.Columns)
	for _, e := range earlier {
		_, kept := present[e.ColumnName]
		if kept && !slices.ContainsFunc(v.Notices, changedPast(e.ColumnName)) {
			notes = append(notes, notice.Notice{Code: pastChanged, Column: e.ColumnName, Message: e.Message})
		}
	}
	return slices.DeleteFunc(notes, changedPast(outcome)), err
}

func changedPast(column string) func(notice.Notice) bool {
	return func(n notice.Notice) bool { return n.Code == pastChanged && n.Column == column }
}

// CheckRoom refuses to work on all of a version in a process that is short of memory. It says what needed it, and what to do instead.
func (s *Service) CheckRoom(ctx context.Context, name string, version int, what, instead string) error {
	size, err := s.Size(ctx, name, version)
	if need := 2 * size.Bytes; err == nil && need > debug.SetMemoryLimit(-1) {
		return refusal.TooLarge.Errorf("%s needs about %s of memory, which this server lacks: %s", what, words.Megabytes(need), instead)
	}
	return err
}

// Size is what a version takes once it is loaded.
type Size struct {
	Rows   int
	Bytes  int64
	Sparse bool // some column is kept without its zeros
}

// Size estimates that of a version by loading the first of its parts, unless it is plainly small. The caller checks permission.
func (s *Service) Size(ctx context.Context, name string, version int) (Size, error) {
	const small = 32 << 20
	v, err := findVersion(ctx, s.q, name, version)
	size := Size{Rows: v.Rows, Bytes: 8 * int64(v.Rows) * int64(len(v.Columns))}
	if err != nil || size.Bytes < small {
		return size, err
	}
	chunks := store{s.q, v.Dataset, &s.cache}
	b, err := chunks.whole(ctx, v)
	if err != nil {
		return size, err
	}
	b = b.firstPart()
	sample, err := chunks.load(ctx, b, v.Columns)
	if err != nil {
		return size, err
	}
	size.Bytes = sample.Bytes() * int64(v.Rows) / int64(b.size)
	size.Sparse = sample.Density() < 1
	return size, nil
}
