package validation

import (
	"context"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/train"
)

// A run has a grid for each of its parts, and their tasks are numbered one after another.

// Tasks returns how many tasks the fitting is cut into.
func (run *Prepared) Tasks() (n int) {
	for _, g := range run.grids {
		n += g.Tasks()
	}
	return n
}

// FitAll fits every task. Progress, which may be nil, counts fits as if each grid had as many as the present one.
func (run *Prepared) FitAll(ctx context.Context, progress func(done, total int)) error {
	for k, g := range run.grids {
		err := g.FitAll(ctx, func(done, total int) {
			if progress != nil {
				progress(k*total+done, len(run.grids)*total)
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// FitTask fits one task, and returns its fits for Accept in the same build of Ballast. Their first byte is their grid's place.
func (run *Prepared) FitTask(ctx context.Context, task int, progress func(done, total int)) ([]byte, error) {
	k := 0
	for task >= run.grids[k].Tasks() {
		task -= run.grids[k].Tasks()
		k++
	}
	fits, err := run.grids[k].FitTask(ctx, task, progress)
	return slices.Insert(fits, 0, byte(k)), err
}

// Accept takes in the fits of a task.
func (run *Prepared) Accept(data []byte) error { return run.grids[data[0]].Accept(data[1:]) }

// Memory estimates what fitting the run and writing its files will take.
func (run *Prepared) Memory() (sum train.Memory) {
	for _, g := range run.grids {
		m := g.Memory()
		sum.Rows += m.Rows
		sum.Terms += m.Terms
		sum.Fits += m.Fits
		sum.Spare = max(sum.Spare, m.Spare)
	}
	return sum
}
