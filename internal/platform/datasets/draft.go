package datasets

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/ballast-risk/ballast/internal/engine/notice"
	"github.com/ballast-risk/ballast/internal/engine/population"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/usererr"
	"github.com/ballast-risk/ballast/internal/engine/words"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
)

// draft is a version in the making. It holds its dataset's lock.
type draft struct {
	store
	upload         Upload
	file           *table.Table
	renames        renames
	previous, next Version        // previous is zero for a new dataset
	previousAt     map[string]int // the places of its columns
	previousParts  []part
	former         map[string]table.Type // see formerTypes
	stored, blocks blocks                // previous's and next's

	outcomes       []string
	outcomeColumns map[string]bool // those, and the ones that may be outcomes
	specs          []*spec.Spec    // of the experiments on the dataset
	watches        []*outcomeWatch

	changed  bool
	reread   bool            // the file is read with other options, which explains changed values
	unusual  []change        // the changes that must be confirmed
	absent   []Column        // from the file
	reshaped map[string]bool // columns that are new, gone or of another type
	respelt  map[string]bool // columns whose unit the file writes otherwise
	revised  map[string]int  // how many past values of each column changed
	written  map[table.Month]written

	lostOutcomes map[string]int // how many fewer known values each outcome has
	dropped      []string       // the ids that restated months no longer hold
	unmatched    int            // how many of the restated rows have no partner in the file
	backdated    []string       // the months whose observation date went back
}

func newDraft(ctx context.Context, s store, u Upload, file *table.Table, notes []notice.Notice) (*draft, error) {
	d := &draft{
		store: s, upload: u, file: file, blocks: blocks{}, reshaped: map[string]bool{}, respelt: map[string]bool{},
		revised: map[string]int{}, written: map[table.Month]written{}, lostOutcomes: map[string]int{}, outcomeColumns: map[string]bool{},
	}
	latest, err := s.lockForUpload(ctx)
	if err != nil {
		return nil, err
	}
	if latest > 0 {
		if err := d.findPrevious(ctx, latest); err != nil {
			return nil, err
		}
	}
	d.next = Version{Dataset: s.dataset, Version: latest + 1, Mode: u.Mode, Notices: append([]notice.Notice{}, notes...)}
	if err := d.rename(); err != nil {
		return nil, err
	}
	d.next.Read = d.upload.Read
	d.next.Columns = columnsOf(file, d.next.Notices)
	if latest > 0 {
		d.followPrevious()
	}
	d.rememberRenames()
	if err := d.chooseRoles(ctx); err != nil {
		return nil, err
	}
	if err := d.leaveOutErased(ctx); err != nil || latest == 0 {
		return d, err
	}
	err = d.openPrevious(ctx)
	d.stored = maps.Clone(d.blocks)
	return d, err
}

func (d *draft) findPrevious(ctx context.Context, version int) (err error) {
	if d.previous, err = findVersion(ctx, d.q, d.dataset, version); err != nil {
		return err
	}
	d.previousAt = positions(d.previous.Columns)
	units := unitsIn(d.previous.Notices)
	for j, c := range d.previous.Columns {
		d.previous.Columns[j].Unit = cmp.Or(c.Unit, units[c.Name])
	}
	d.former, err = d.formerTypes(ctx, d.previous)
	return err
}

// followPrevious sets the file's columns and read options against the dataset's.
func (d *draft) followPrevious() {
	d.mergeColumns()
	if d.upload.Mode == Replace {
		// Even where no value differs, a spec's `read` is checked against these.
		d.reread = asQuery(d.upload.Read).Encode() != asQuery(d.previous.Read).Encode()
		d.changed = d.changed || d.reread
		return
	}
	d.next.Read = d.previous.Read
	if own := unmet(d.upload.Read, d.previous.Read); own != "" {
		d.note("read", "", "The file of version %d was read with %s, and the dataset's earlier rows were not.",
			d.next.Version, own)
	}
}

// chooseRoles picks the time and id columns, and learns which are outcomes.
func (d *draft) chooseRoles(ctx context.Context) error {
	roles, err := d.q.ColumnRoles(ctx, d.dataset)
	if err != nil {
		return err
	}
	times, ids := []string{d.previous.Time}, []string{d.previous.ID}
	for _, r := range roles {
		d.outcomes = append(d.outcomes, r.OutcomeColumn)
		times = append(times, r.TimeColumn)
		ids = append(ids, r.IDColumn)
		if sp, err := spec.Parse([]byte(r.Spec)); err == nil {
			d.specs = append(d.specs, sp)
			d.outcomes = append(d.outcomes, sp.OutcomeSources()...)
		}
	}
	d.watches = watchOutcomes(d.specs, d.file)
	for _, name := range d.outcomes {
		d.outcomeColumns[name] = true
	}
	for _, w := range d.watches {
		d.outcomeColumns[w.spec.Outcome.Column] = true
	}
	if d.next.Time, err = d.choose("time", d.upload.Time, times); err != nil {
		return err
	}
	if d.next.ID, err = d.choose("id", d.upload.ID, ids); err != nil {
		return err
	}
	if d.upload.Mode == Append && d.next.Time == "" {
		return refusal.Invalid.Coded(usererr.MissingSetting, "time",
			"appending needs to know each row's month: name its column in `time`")
	}
	if d.upload.Mode == Update && d.next.ID == "" {
		return refusal.Invalid.Coded(usererr.MissingSetting, "id",
			"updating needs to know each row's id: name its column in `id`")
	}
	return nil
}

// choose returns the column that was named, or else the first default that exists.
func (d *draft) choose(parameter, named string, defaults []string) (string, error) {
	names := namesOf(d.next.Columns)
	if named != "" && !slices.Contains(names, named) {
		return "", refusal.Setting(parameter, "`%s`: %w", parameter, table.NoColumn(named, names))
	}
	defaults = slices.DeleteFunc(defaults, func(name string) bool { return !slices.Contains(names, name) })
	return cmp.Or(named, cmp.Or(defaults...)), nil
}

// openPrevious divides the previous version by the draft's time column. Only a
// new time column needs its rows to be read.
func (d *draft) openPrevious(ctx context.Context) error {
	whole, err := d.whole(ctx, d.previous)
	d.previousParts = whole.parts
	if err != nil || d.next.Time == d.previous.Time {
		d.blocks = whole.byMonth()
		return err
	}
	t, err := d.load(ctx, whole, withStamps(d.next.Columns))
	if err != nil {
		return err
	}
	months, err := monthsOf(t, d.next.Time)
	if err != nil {
		return refusal.Setting("time", "`time`, in version %d: %w", d.previous.Version, err)
	}
	stamps, latest := slices.Clone(stampsOf(t)), stampOf(0, months)
	for row := range stamps {
		stamps[row] = cmp.Or(stamps[row], latest)
	}
	setStamps(t, stamps)
	d.blocks = split(t, months)
	return nil
}

// apply makes the file's changes, and refuses those that need confirming.
func (d *draft) apply(ctx context.Context) error {
	if err := d.checkDates(time.Now()); err != nil {
		return err
	}
	change := d.restate
	if d.upload.Mode == Update {
		change = d.update
	}
	if err := change(ctx); err != nil {
		return err
	}
	d.checkOutcomes()
	if err := d.checkContract(ctx); err != nil {
		return err
	}
	d.checkName()
	if len(d.unusual) > 0 && !d.upload.Confirm {
		return refusal.Conflict.Coded(usererr.NeedsConfirmation, "confirm",
			"nothing was stored, because this differs from version %d of %q in a way that is often a mistake: %s. "+
				"If it is meant, send it again with `confirm=true`%s",
			d.previous.Version, d.dataset, listChanges(d.unusual, true), d.otherMode())
	}
	if err := d.restoreTypes(ctx); err != nil {
		return err
	}
	if len(d.unusual) > 0 {
		d.next.Confirmed = true
		d.note(confirmedChange, "", "Confirmed against version %d: %s.", d.previous.Version, listChanges(d.unusual, false))
	}
	d.noteDates()
	d.noteLosses()
	d.noteRevisions()
	return d.noteDuplicates(ctx)
}

// checkDates refuses the dates that a run would refuse.
func (d *draft) checkDates(today time.Time) error {
	if err := population.CheckAsOf(d.upload.AsOf, today); err != nil {
		return refusal.Setting("as_of", "`as_of`: %w", err)
	}
	if err := population.CheckTimes(d.file, d.next.Time, d.next.ID, d.upload.AsOf, today); err != nil {
		return refusal.Invalid.Coded(usererr.InvalidCell, "", "%w", err)
	}
	return nil
}

// checkName asks before what is meant as a new dataset replaces one that has its name.
func (d *draft) checkName() {
	unrelated := d.upload.modeOmitted && d.unmatched >= fewestRows && 2*d.unmatched > d.previous.Rows
	if d.previous.Version == 0 || d.upload.Mode != Replace || !d.changed || !d.upload.New && !unrelated {
		return
	}
	remedy := "for a new dataset, choose another name"
	if unrelated {
		remedy += "; to replace this one with other rows, say `mode=replace`"
	}
	replacing := changef("the dataset exists already, and the file would replace its %s", words.Count(d.previous.Rows, "row"))
	d.unusual = slices.Insert(d.unusual, 0, replacing.advise(remedy))
}

func (d *draft) otherMode() string {
	if d.upload.Mode != Replace {
		return ""
	}
	return "; to add months to the dataset instead of replacing it, send it with `mode=append`"
}

// column describes one of the draft's columns.
func (d *draft) column(name string) Column {
	return d.next.Columns[slices.IndexFunc(d.next.Columns, func(c Column) bool { return c.Name == name })]
}

// firstFew joins the first few items, and counts the rest.
func firstFew(items []string, separator string) string {
	const shown = 5
	if len(items) <= shown {
		return strings.Join(items, separator)
	}
	return fmt.Sprintf("%s%sand %d more", strings.Join(items[:shown], separator), separator, len(items)-shown)
}
