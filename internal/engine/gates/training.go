package gates

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/validation"
)

// Training tells which rows a model has seen, in this table or a later one:
// by their months, or in undated data by their hashes.
type Training struct {
	Time    string      `json:"time,omitempty"`
	Through table.Month `json:"through,omitempty"`
	Key     []string    `json:"key,omitempty"`    // the columns that tell rows apart
	Hashes  []byte      `json:"hashes,omitempty"` // four bytes a row: a collision only leaves a row untested
}

// TrainingOf records the development rows of a run.
func TrainingOf(r *validation.Result) (Training, error) {
	s, t := r.Spec, r.Table
	tr := Training{Time: s.Columns.Time}
	switch {
	case tr.Time != "":
		tr.Through = r.Final.TrainTo
		return tr, nil
	case s.Columns.Entity != "":
		tr.Key = []string{s.Columns.Entity}
	case s.Columns.ID != "":
		tr.Key = []string{s.Columns.ID}
	default: // an outcome or a weight may be restated
		others := append(s.Restatable(), s.Derived().Names()...)
		tr.Key = slices.DeleteFunc(t.Names(), func(name string) bool { return slices.Contains(others, name) })
	}
	hashes, err := tr.hash(t)
	if err != nil {
		return tr, err
	}
	for _, hash := range table.Gather(hashes, r.Plan.Development) {
		tr.Hashes = binary.LittleEndian.AppendUint32(tr.Hashes, uint32(hash))
	}
	return tr, nil
}

func (tr Training) hash(t *table.Table) ([]uint64, error) {
	byName := t.ByName()
	columns := make([]*table.Column, len(tr.Key))
	for j, name := range tr.Key {
		columns[j] = byName[name]
		if columns[j] == nil {
			return nil, fmt.Errorf(cannotTell, name)
		}
	}
	return table.HashRows(columns, t.Rows()), nil
}

const cannotTell = "without the column %q, there is no telling which rows the champion was trained on"

// unseen returns a test of whether a row of t is new to the model.
func (tr Training) unseen(t *table.Table) (func(row int32) bool, error) {
	if tr.Time != "" {
		months, err := monthsOf(t, tr.Time)
		if err != nil {
			return nil, fmt.Errorf(cannotTell, tr.Time)
		}
		return func(row int32) bool { return months[row] > tr.Through }, nil
	}
	hashes, err := tr.hash(t)
	seen := make(map[uint32]bool, len(tr.Hashes)/4)
	for hash := range slices.Chunk(tr.Hashes, 4) {
		seen[binary.LittleEndian.Uint32(hash)] = true
	}
	return func(row int32) bool { return !seen[uint32(hashes[row])] }, err
}

func monthsOf(t *table.Table, column string) ([]table.Month, error) {
	c, err := t.Column(column)
	if err != nil {
		return nil, err
	}
	return c.Months()
}
