package train

import (
	"bytes"
	"context"
	"encoding/gob"
	"fmt"
	"slices"
)

// Tasks returns how many tasks the fitting is cut into. Any process that has prepared
// the same spec and data can fit any of them.
func (g *Grid) Tasks() int { return len(g.tasks) }

// FitAll fits every task. Progress, which may be nil, counts fits.
func (g *Grid) FitAll(ctx context.Context, progress func(done, total int)) error {
	pieces := slices.DeleteFunc(slices.Concat(g.tasks...), func(p piece) bool { return p.fitter.grain().independent })
	for _, f := range g.fitters {
		if f.grain().independent {
			pieces = append(pieces, g.whole(f)) // which keeps more cores busy
		}
	}
	return g.fit(ctx, pieces, progress, func(k int, t *Trial, fit Fit) { *g.chain[k].fit(t) = fit })
}

// sentFit is a fit on its way from one runner to another.
type sentFit struct {
	Problem int // its place in the chain
	Trial   int // an ID
	Fit     Fit
}

// FitTask fits one task, and returns its fits for Accept in the same build of Ballast.
func (g *Grid) FitTask(ctx context.Context, task int, progress func(done, total int)) ([]byte, error) {
	var fits []sentFit
	err := g.fit(ctx, g.tasks[task], progress, func(k int, t *Trial, fit Fit) { fits = append(fits, sentFit{k, t.ID, fit}) })
	if err != nil {
		return nil, err
	}
	var data bytes.Buffer
	err = gob.NewEncoder(&data).Encode(fits)
	return data.Bytes(), err
}

// Accept takes in the fits of a task.
func (g *Grid) Accept(data []byte) error {
	var fits []sentFit
	if err := gob.NewDecoder(bytes.NewReader(data)).Decode(&fits); err != nil {
		return fmt.Errorf("reading a task's fits: %w", err)
	}
	byID := map[int]*Trial{}
	for _, t := range g.All() {
		byID[t.ID] = t
	}
	for _, sent := range fits {
		*g.chain[sent.Problem].fit(byID[sent.Trial]) = sent.Fit
	}
	return nil
}

// fit takes the pieces along the chain together, so that they share each fold's
// design. Each piece starts afresh, and so owes nothing to the others.
func (g *Grid) fit(ctx context.Context, pieces []piece, progress func(done, total int), keep func(k int, t *Trial, fit Fit)) error {
	var done, total int
	runs := make([]run, len(pieces))
	for i, p := range pieces {
		runs[i] = p.fitter.start(p.candidates, g.chain[p.chain.from:p.chain.to])
		total += p.candidates.size() * p.chain.size()
	}
	for k := range g.chain {
		for i, p := range pieces {
			if !p.chain.has(k) {
				continue
			}
			fits, err := runs[i].next(ctx)
			if err != nil {
				return err
			}
			for j, fit := range fits {
				keep(k, g.members[p.fitter][p.candidates.from+j], fit)
			}
			if k == p.chain.to-1 {
				runs[i] = nil // frees its Hessians
			}
			done += len(fits)
			if progress != nil {
				progress(done, total)
			}
		}
	}
	return nil
}
