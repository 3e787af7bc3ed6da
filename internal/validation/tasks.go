package validation

import (
	"bytes"
	"context"
	"encoding/gob"
	"fmt"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/boost"
	"github.com/ballast-risk/ballast/internal/engine/features"
)

// Tasks returns how many parts the fitting has. Any process that has prepared
// the same spec and data can fit any of them.
func (run *Prepared) Tasks() int { return len(run.tasks) }

// FitAll fits every task. Progress, which may be nil, counts fits.
func (run *Prepared) FitAll(ctx context.Context, progress func(done, total int)) error {
	pieces := slices.DeleteFunc(slices.Concat(run.tasks...), func(p piece) bool { return p.fitter.grain().independent })
	for _, f := range run.grid.fitters {
		if f.grain().independent {
			pieces = append(pieces, run.grid.whole(f)) // which keeps more cores busy
		}
	}
	return run.grid.fit(ctx, pieces, progress, run.grid.place)
}

// storedFit is a Fit in a form that gob can carry.
type storedFit struct {
	Split, Candidate int
	Fit              Fit
	Trees            *boost.Result
	Variables        []features.Variable
}

// FitTask fits one task, and returns its fits for Accept in the same build of Ballast.
func (run *Prepared) FitTask(ctx context.Context, task int, progress func(done, total int)) ([]byte, error) {
	var fits []storedFit
	err := run.grid.fit(ctx, run.tasks[task], progress, func(k, c int, fit Fit) {
		s := storedFit{Split: k, Candidate: c, Fit: fit}
		if n := fit.Trees; n != nil {
			s.Fit.Trees, s.Trees, s.Variables = nil, n.Result, n.variables
		}
		fits = append(fits, s)
	})
	if err != nil {
		return nil, err
	}
	var data bytes.Buffer
	err = gob.NewEncoder(&data).Encode(fits)
	return data.Bytes(), err
}

// Accept takes in the fits of a task.
func (run *Prepared) Accept(data []byte) error {
	var fits []storedFit
	if err := gob.NewDecoder(bytes.NewReader(data)).Decode(&fits); err != nil {
		return fmt.Errorf("reading a task's fits: %w", err)
	}
	for _, s := range fits {
		if s.Trees != nil {
			s.Fit.Trees = &Ensemble{Result: s.Trees, variables: s.Variables}
		}
		run.grid.place(s.Split, s.Candidate, s.Fit)
	}
	return nil
}

func (g *grid) place(k, c int, fit Fit) { g.fits[k][c] = fit }

// fit takes the pieces through the splits together, so that they share each
// split's design. Each piece starts afresh, and so owes nothing to the others.
func (g *grid) fit(ctx context.Context, pieces []piece, progress func(done, total int), keep func(k, c int, fit Fit)) error {
	done, total, parts := 0, 0, make([]fitter, len(pieces))
	for i, p := range pieces {
		parts[i], total = p.fitter.part(p.candidates, p.splits), total+p.candidates.size()*p.splits.size()
	}
	for k := range g.splits {
		for i, p := range pieces {
			if !p.splits.has(k) {
				continue
			}
			g.problems[k].Forget()
			fits, err := parts[i].fit(ctx, k)
			if err != nil {
				return err
			}
			for j, fit := range fits {
				keep(k, g.members[p.fitter][p.candidates.from+j], fit)
			}
			if k == p.splits.to-1 {
				parts[i] = nil // frees its Hessians
			}
			if done += len(fits); progress != nil {
				progress(done, total)
			}
		}
	}
	return nil
}
