package datasets

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"

	"github.com/ballast-risk/ballast/internal/engine/parallel"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// Open is Load for a version that may not fit in memory. Its columns stay in the database until they are used,
// and a failure to read one is then a parallel.Abort. The caller checks permission, and that Size calls the version dense.
func (s *Service) Open(ctx context.Context, sp *spec.Spec, version int, only ...string) (_ *Data, err error) {
	defer parallel.Catch(&err)
	return s.data(ctx, sp, version, only, new(partReader))
}

// OpenIfLarge is Open or, where that would only cost more queries, Load.
func (s *Service) OpenIfLarge(ctx context.Context, sp *spec.Spec, version int, only ...string) (*Data, error) {
	const fewestRows = 1 << 17
	size, err := s.Size(ctx, sp.Dataset, version)
	if err != nil {
		return nil, err
	}
	if size.Rows < fewestRows || size.Sparse {
		return s.Load(ctx, sp, version, only...)
	}
	return s.Open(ctx, sp, version, only...)
}

// ReadUnder has an opened version read its columns under another context than that of Open.
func (d *Data) ReadUnder(ctx context.Context) {
	if d.reader != nil {
		d.reader.ctx.Store(&ctx)
	}
}

// IsOpened reports whether the version's columns stay in the database.
func (d *Data) IsOpened() bool { return d.reader != nil }

// ShareWith has a team share the work on an opened version's columns, until it is called with nil.
func (d *Data) ShareWith(team *parallel.Team) {
	if d.reader != nil {
		d.reader.Team = team
	}
}

// partReader reads the columns of an opened version, part by part.
type partReader struct {
	store
	table.Store
	ctx     atomic.Pointer[context.Context]
	parts   []block
	columns []Column
	spec    *spec.Spec
}

// open returns a block's columns, of which none is read yet.
func (r *partReader) open(ctx context.Context, s store, whole block, columns []Column) *table.Table {
	r.store = s
	if !s.cache.mayHold(int64(whole.size) * int64(len(columns))) {
		r.cache = new(cache) // each pass would only flush the runner's
	}
	r.ctx.Store(&ctx)
	r.parts, r.columns = whole.byPart(), columns
	for _, p := range whole.parts {
		r.Sizes = append(r.Sizes, p.RowCount)
	}
	r.Read = r.readParts
	return r.Table(conform(&table.Table{}, 0, columns).Columns)
}

// derive adds the spec's derived columns to t, and leaves them to be computed part by part
// too. Those that need an entity's past, or a column that `read` has converted, need whole columns.
func (r *partReader) derive(sp *spec.Spec, t *table.Table, only []string) (*table.Table, error) {
	isConverted := func(c *table.Column) bool { return !c.IsStored() }
	if len(sp.Derived().History()) > 0 || slices.ContainsFunc(t.Columns, isConverted) {
		return sp.WithDerived(t, only...)
	}
	r.spec = sp
	typed, err := sp.WithDerived(t.LoadRows(nil), only...)
	if err != nil {
		return nil, err
	}
	return r.Table(typed.Columns), nil
}

func (r *partReader) readParts(name string, parts []int) []*table.Column {
	pieces, failures := make([]*table.Column, len(parts)), make([]error, len(parts))
	parallel.For(len(parts), func(i int) { pieces[i], failures[i] = r.readPart(name, r.parts[parts[i]]) })
	if err := cmp.Or(failures...); err != nil {
		parallel.Abort(err)
	}
	return pieces
}

func (r *partReader) readPart(name string, b block) (*table.Column, error) {
	names := []string{name}
	isDerived := r.spec != nil && r.spec.Derived().Has(name)
	if isDerived {
		// The stamps give a constant expression its length.
		names = append(r.spec.Derived().Origins(name), stampColumn.Name)
	}
	columns := slices.DeleteFunc(slices.Clone(r.columns), func(c Column) bool { return !slices.Contains(names, c.Name) })
	t, err := r.load(*r.ctx.Load(), b, columns)
	if err == nil && isDerived {
		t, err = r.spec.WithDerived(t, name)
	}
	if err != nil {
		return nil, err
	}
	return t.Column(name)
}
