package gates

import (
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/evidence"
	"github.com/ballast-risk/ballast/internal/engine/expression"
	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/engine/notice"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

// Evidence is all that any policy needs to know of a run. It is small, and a
// figure that is undefined is nil, so it can be kept as JSON.
type Evidence struct {
	Revision    int             `json:"engine_revision,omitempty" doc:"Absent for revision 1."`
	Numeric     bool            `json:"numeric"`
	Dated       bool            `json:"dated"`
	External    bool            `json:"external,omitempty" doc:"The model was built elsewhere."`
	Holdout     *Holdout        `json:"holdout,omitempty"`
	Backtest    *Backtest       `json:"backtest,omitempty" doc:"Absent where there is none that speaks for the model."`
	Reweighting *Reweighting    `json:"reweighting,omitempty"`
	LongRun     *LongRun        `json:"long_run,omitempty"`
	Windows     []Window        `json:"windows,omitempty"`
	Jaccard     *float64        `json:"jaccard"`
	Variables   []Variable      `json:"variables" doc:"The largest share first."`
	Leaks       []string        `json:"leaks,omitempty" doc:"The model's variables that have a leak notice."`
	Findings    []notice.Notice `json:"findings,omitempty" doc:"What the evidence holds against the model, apart from the gates."`
	Champion    *Comparison     `json:"champion,omitempty" doc:"Absent if there was no champion when the run ended."`

	KnownAtDecision []string `json:"known_at_decision,omitempty" doc:"The model's variables that the modeller vouches are no leak."`

	Incumbent *Incumbent              `json:"incumbent,omitempty" doc:"Absent unless the spec names one."`
	Fairness  []Disparity             `json:"fairness,omitempty" doc:"The worst approval ratio of each audit column."`
	Segments  *Segments               `json:"segments,omitempty"`
	Grades    []record.GradePD        `json:"grades,omitempty" doc:"The PD of each grade that has training rows."`
	Derived   []expression.Definition `json:"derived,omitempty" doc:"The columns that the model derives."`
	Sources   []model.Input           `json:"sources,omitempty" doc:"The inputs that it derives them from."`
}

// Holdout is how the model did on the rows that had no part in any choice.
type Holdout struct {
	Period  string   `json:"period,omitempty"`
	Rows    int      `json:"rows"`
	Bads    int      `json:"bads"`
	AUC     *Figure  `json:"auc,omitempty"`
	R2      *float64 `json:"r2,omitempty"`
	Lift    *Figure  `json:"lift,omitempty" doc:"The mean loss saved against the intercept-only model."`
	Ratio   *Figure  `json:"ratio,omitempty" doc:"Observed over expected bads."`
	Slope   *Figure  `json:"slope,omitempty" doc:"Of the outcome on the linear score; 1 is ideal."`
	Bias    float64  `json:"bias,omitempty" doc:"For a numeric outcome: the mean residual, as a share of the RMSE."`
	PSI     *float64 `json:"psi"`
	Shifted bool     `json:"shifted" doc:"PSI is at least 0.1, and more than chance would give."`
}

// Backtest is how the model's recipe did on the latest months, fitted only to outcomes that were known by then.
type Backtest struct {
	Period string  `json:"period"`
	Rows   int     `json:"rows"`
	Bads   int     `json:"bads"`
	AUC    *Figure `json:"auc,omitempty"`
	Latest string  `json:"latest" doc:"Its last three months, or more if they have few bads."`
	Ratio  *Figure `json:"ratio,omitempty" doc:"Observed over expected bads in those latest months."`
}

// Reweighting is what outcome.population_bad_rate did to the development rows.
type Reweighting struct {
	BookRate   float64 `json:"book_rate"`
	StatedRate float64 `json:"stated_rate"`
	Factor     float64 `json:"factor" doc:"How many times each good counts."`
}

// Figure is an estimate with its 95% interval.
type Figure struct {
	Value float64 `json:"value"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
}

// Window is one month of the backtest or of the holdout that has an AUC.
type Window struct {
	Period string  `json:"period"`
	Rows   int     `json:"rows"`
	Bads   int     `json:"bads"`
	AUC    float64 `json:"auc"`
}

// Variable is one predictor of the model, with the name and type of the column that it transforms.
type Variable struct {
	model.Input
	Direction string  `json:"direction" enum:"positive,negative,by_bin"`
	Effect    float64 `json:"effect" doc:"The standard deviation of its contribution to the linear score."`
	Share     float64 `json:"share"`
}

// Inputs lists the fields that a client must send, each once.
func (e Evidence) Inputs() (inputs []model.Input) {
	listed := map[model.Input]bool{}
	for _, v := range e.Variables {
		isDerived := slices.ContainsFunc(e.Derived, func(d expression.Definition) bool { return d.Name == v.Name })
		if !listed[v.Input] && !isDerived {
			listed[v.Input] = true
			inputs = append(inputs, v.Input)
		}
	}
	for _, source := range e.Sources {
		if !listed[source] {
			inputs = append(inputs, source)
		}
	}
	return inputs
}

// columns names all that the model uses: its inputs, the columns that it derives, and those whose past it reads.
func (e Evidence) columns() (names []string) {
	for _, input := range e.Inputs() {
		names = append(names, input.Name)
	}
	derived, _ := expression.NewSet(e.Derived) // the model has parsed them
	for _, name := range slices.Concat(derived.Names(), derived.Origins(derived.Names()...)) {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// Gather takes the evidence from a run. Compare gives the one part that it leaves out.
func Gather(r *record.Result) Evidence {
	e := Evidence{
		Revision: r.Revision, Numeric: !r.Spec.Outcome.Binary(), Dated: r.Spec.Columns.Time != "", External: r.Spec.External.Given(),
		Windows: windows(r), Jaccard: metrics.Defined(r.Stability.Jaccard), Variables: variables(r.Model), Findings: r.Findings,
		LongRun: gatherLongRun(r), Incumbent: gatherIncumbent(r), Segments: gatherSegments(r), Grades: r.Grades,
	}
	e.Fairness = gatherFairness(r)
	e.Leaks, e.KnownAtDecision = gatherLeaks(r)
	e.Derived = r.Model.Definitions()
	for _, source := range r.Model.Sources {
		e.Sources = append(e.Sources, source.Input)
	}
	if h := r.Holdout; h != nil {
		psi := r.Drift.Score.Holdout
		e.Holdout = &Holdout{
			Period: period(h.From, h.To), Rows: h.Rows, Bads: h.Bads,
			AUC: figure(h.AUC, h.AUCInterval.Low, h.AUCInterval.High), R2: metrics.Defined(h.R2),
			Lift:  estimated(metrics.Estimate{Value: h.Lift, Variance: h.LiftSE * h.LiftSE}),
			Slope: figure(h.Slope, h.SlopeInterval.Low, h.SlopeInterval.High),
			PSI:   metrics.Defined(psi.Value), Shifted: psi.Level == metrics.Amber || psi.Level == metrics.Red,
		}
		if !e.Numeric {
			e.Holdout.Ratio = observedOverExpected(h.Slice)
		} else if h.MSE > 0 && metrics.Finite(h.MSE) {
			e.Holdout.Bias = (h.Observed - h.Predicted) / math.Sqrt(h.MSE)
		}
	}
	if b := r.Backtest; evidence.HasUsableBacktest(r) {
		e.Backtest = &Backtest{
			Period: period(b.From, b.To), Rows: b.Rows, Bads: b.Bads,
			AUC: figure(b.AUC, b.AUCInterval.Low, b.AUCInterval.High), Latest: r.BacktestLatest.Name,
		}
		if !e.Numeric {
			e.Backtest.Ratio = observedOverExpected(r.BacktestLatest)
		}
	}
	if factor := r.Reference.Goods; factor > 0 {
		stated := r.Spec.Outcome.PopulationBadRate
		e.Reweighting = &Reweighting{BookRate: evidence.BookRate(r, stated), StatedRate: stated, Factor: factor}
	}
	return e
}

func observedOverExpected(e record.Slice) *Figure {
	return figure(e.ObservedOverExpected())
}

// windows lists the months of the backtest, and then the holdout's.
func windows(r *record.Result) (found []Window) {
	add := func(test *record.Evidence, label string) {
		for _, month := range test.Months {
			if !math.IsNaN(month.AUC) {
				found = append(found, Window{month.Name + label, month.Rows, month.Bads, month.AUC})
			}
		}
	}
	if evidence.HasUsableBacktest(r) {
		add(r.Backtest, " of the backtest")
	}
	if r.Holdout != nil {
		add(r.Holdout, "")
	}
	return found
}

func variables(m *model.Model) []Variable {
	types := map[string]table.Type{}
	for _, p := range m.Predictors {
		types[p.Name] = p.Type
	}
	found := make([]Variable, len(m.Explanation))
	for i, x := range m.Explanation {
		found[i] = Variable{model.Input{Name: x.Variable, Type: types[x.Variable]}, x.Direction, x.Effect, x.Share}
	}
	return found
}

func period(from, to table.Month) string {
	if from == 0 {
		return ""
	}
	return words.Period(from, to)
}

func figure(value, low, high float64) *Figure {
	if metrics.Defined(value+low+high) == nil {
		return nil
	}
	return &Figure{value, low, high}
}

func estimated(e metrics.Estimate) *Figure {
	low, high := e.Interval()
	return figure(e.Value, low, high)
}
