package solver

import (
	"maps"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/kernel"
)

// Workspace caches what is dear to compute from problems. Every entry is keyed by
// what it was computed from, so a workspace saves time and changes no result.
// The zero value is ready for use, by one call at a time.
type Workspace struct {
	// These are of one design and one Data, and are dropped when another is used.
	design     *features.Design
	data       *Data
	float32X   kernel.Matrix[float32]            // the base columns, once a pass has needed them
	gramChunks map[int32]*kernel.Matrix[float64] // by first row: see evaluator.gram

	// Only one training set's columns are kept.
	columnsOf *trainingSet
	columns   []features.Column

	grams           map[*trainingSet]*kernel.Matrix[float64]
	forcedGradients map[problemKey][]float64 // see LargestL1

	scoredX kernel.Matrix[float64] // memory for the base columns of the rows being scored
}

// problemKey is equal for equal problems.
type problemKey struct {
	set    *trainingSet
	loss   Loss
	layout layout
}

func (p *Problem) key() problemKey { return problemKey{p.trainingSet, p.loss, p.layout} }

// switchTo drops what was kept for another design or other data.
func (ws *Workspace) switchTo(p *Problem) {
	if ws.design == p.design && ws.data == p.Data {
		return
	}
	ws.design = p.design
	ws.data = p.Data
	ws.float32X.Rows = 0
	ws.gramChunks = map[int32]*kernel.Matrix[float64]{}
}

// fork returns a workspace for another goroutine, which reads the same matrices.
// It is for problems of the current design only.
func (ws *Workspace) fork() *Workspace {
	forked := &Workspace{design: ws.design, data: ws.data, gramChunks: maps.Clone(ws.gramChunks), grams: maps.Clone(ws.grams)}
	if ws.float32X.Rows > 0 {
		forked.float32X = ws.float32X
	}
	return forked
}

// evaluator computes a problem's loss, gradients and Hessians in a workspace. It
// lasts for one call of an exported method. So does what it learns about
// separation, which could otherwise make one call's result depend on an earlier call.
type evaluator struct {
	*Problem
	ws         *Workspace
	separation separationVerdicts
	variants   map[problemKey]*evaluator // of this call, itself among them
}

func newEvaluator(p *Problem, ws *Workspace) *evaluator {
	ev := &evaluator{Problem: p, ws: ws}
	ev.variants = map[problemKey]*evaluator{p.key(): ev}
	return ev
}

// variant returns the evaluator of the same training set under a loss and in a
// layout. A nil loss and anyLayout leave those as they are.
func (ev *evaluator) variant(loss Loss, l layout) *evaluator {
	if l == anyLayout {
		l = ev.layout
	}
	key := problemKey{ev.trainingSet, ev.lossOr(loss), l}
	if known, ok := ev.variants[key]; ok {
		return known
	}
	other := &evaluator{Problem: ev.WithLoss(loss).withLayout(l), ws: ev.ws, variants: ev.variants}
	ev.variants[key] = other
	return other
}

func (ev *evaluator) inLayout(l layout) *evaluator { return ev.variant(nil, l) }
