package decisions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"gonum.org/v1/gonum/stat"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/words"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/decisions/db"
	"github.com/ballast-risk/ballast/internal/platform/monitoring"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
	"github.com/ballast-risk/ballast/internal/registry"
)

const (
	// comparedScores is how many of the latest shadow scores are set against the served ones.
	comparedScores = 100_000
	// joinRows is how many ids one query looks up.
	joinRows = 10_000
)

// Performance is how the decisions that an alias logged turned out.
type Performance struct {
	Model    string       `json:"model"`
	Alias    string       `json:"alias"`
	Note     string       `json:"note,omitempty" doc:"Why there are no outcomes, or why they may flatter."`
	Versions []Served     `json:"versions" nullable:"false" doc:"Each version, on its own decisions whose outcomes are known."`
	Shadows  []Comparison `json:"shadows" nullable:"false" doc:"Each shadow, against each version that it was scored beside."`
}

// Served is one version's record.
type Served struct {
	Version int `json:"version"`
	monitoring.Figures
	Late int `json:"late" doc:"How many of the rows were scored only after their month had ended."`
}

// Comparison sets a shadow against the served version, on the same records.
type Comparison struct {
	Version     int      `json:"version" doc:"The served one."`
	Shadow      int      `json:"shadow"`
	Scored      int      `json:"scored" doc:"With the next six, among the alias's latest 100,000 shadow scores."`
	Failed      int      `json:"failed"`
	Error       string   `json:"error,omitempty" doc:"One of the failures."`
	MeanServed  *float64 `json:"mean_served"`
	MeanShadow  *float64 `json:"mean_shadow"`
	MeanGap     *float64 `json:"mean_gap" doc:"The mean absolute difference of the two predictions."`
	Correlation *float64 `json:"correlation"`
	Outcomes    *Paired  `json:"outcomes,omitempty" doc:"Absent until some of the records have outcomes."`
}

// Paired judges both on the same outcomes.
type Paired struct {
	Served monitoring.Figures `json:"served"`
	Shadow monitoring.Figures `json:"shadow"`
	Gain   *float64           `json:"gain" doc:"The shadow's rise in AUC, or its fall in MSE. Null with too few rows."`
	P      *float64           `json:"p" doc:"Two-sided, by DeLong's paired test or a paired z-test."`
}

// Performance joins an alias's decisions by id to the outcomes in its present version's dataset.
func (s *Service) Performance(ctx context.Context, by access.User, name, alias string) (Performance, error) {
	p := Performance{Model: name, Alias: alias, Versions: []Served{}, Shadows: []Comparison{}}
	v, err := s.registry.Version(ctx, by, registry.Ref{Model: name, Alias: alias})
	if err != nil {
		return p, err
	}
	logged, err := s.q.AnyDecision(ctx, db.AnyDecisionParams{Model: name, Alias: alias})
	if err != nil || !logged {
		p.Note = "No decision of this alias is in the log."
		return p, err
	}
	if err := s.compareScores(ctx, &p); err != nil {
		return p, err
	}
	known, err := s.monitoring.KnownOutcomes(ctx, name, v.Version)
	if refused, ok := errors.AsType[*refusal.Error](err); ok {
		p.Note = "The outcomes could not be read: " + refused.Error() + "."
		return p, nil
	}
	if err != nil {
		return p, err
	}
	samples, err := s.join(ctx, name, alias, known)
	if err != nil {
		return p, err
	}
	p.judge(samples, known.Binary)
	return p, nil
}

func (s *Service) compareScores(ctx context.Context, p *Performance) error {
	rows, err := withoutJIT(ctx, s.pool, (*db.Queries).Agreement, db.AgreementParams{Model: p.Model, Alias: p.Alias, Size: comparedScores})
	for _, r := range rows {
		p.Shadows = append(p.Shadows, Comparison{
			Version: r.Version, Shadow: r.Shadow, Scored: r.Scored, Failed: r.Failed, Error: r.Error,
			MeanServed: metrics.Defined(r.MeanServed), MeanShadow: metrics.Defined(r.MeanShadow),
			MeanGap: metrics.Defined(r.MeanGap), Correlation: metrics.Defined(r.Correlation),
		})
	}
	slices.SortFunc(p.Shadows, func(a, b Comparison) int { return pair{a.Version, a.Shadow}.compare(pair{b.Version, b.Shadow}) })
	return err
}

// withoutJIT runs a query that Postgres would otherwise compile for each partition, which takes many times longer than running it.
func withoutJIT[Params, Row any](
	ctx context.Context, pool *pgxpool.Pool, query func(*db.Queries, context.Context, Params) ([]Row, error), params Params,
) (rows []Row, err error) {
	err = pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error {
		q := db.New(tx)
		if err := q.TurnOffJIT(ctx); err != nil {
			return err
		}
		rows, err = query(q, ctx, params)
		return err
	})
	return rows, err
}

// pair is a served version with a shadow, or with 0 for all of its decisions.
type pair struct{ version, shadow int }

func (a pair) compare(b pair) int { return cmp.Or(a.version-b.version, a.shadow-b.shadow) }

// sample is decisions with their outcomes.
type sample struct {
	y, w, served, shadow []float64
	people               table.Dictionary
	clusters             metrics.Clusters
	late                 int
}

type logged = db.PredictionsOfIDsRow

func (s *Service) join(ctx context.Context, name, alias string, known monitoring.Known) (map[pair]*sample, error) {
	samples := map[pair]*sample{}
	for rows := range slices.Chunk(table.Sequence(len(known.Y)), joinRows) {
		ids := make([]string, len(rows))
		for i, row := range rows {
			ids[i] = known.IDs.String(int(row))
		}
		found, err := withoutJIT(ctx, s.pool, (*db.Queries).PredictionsOfIDs, db.PredictionsOfIDsParams{Model: name, Alias: alias, Ids: ids})
		if err != nil {
			return nil, err
		}
		byID := map[string][]logged{}
		for _, d := range found {
			byID[d.ID] = append(byID[d.ID], d)
		}
		for i, row := range rows {
			var month table.Month
			if known.Months != nil {
				month = known.Months[row]
			}
			if d, ok := decisionFor(byID[ids[i]], month, known.Recurs[ids[i]]); ok {
				addTo(samples, d, known.Y[row], known.W[row], month != 0 && monthOf(d) > month)
			}
		}
	}
	return samples, nil
}

func monthOf(d logged) table.Month { return table.MonthOf(d.At.UTC()) }

// decisionFor picks, from an id's decisions in order of time, the one that a row's outcome tests: the last up to the
// end of the row's month, or else the first. An id that has a row for each month needs one in that very month.
func decisionFor(decisions []logged, month table.Month, recurs bool) (chosen logged, ok bool) {
	for i, d := range decisions {
		if i == 0 || monthOf(d) <= month {
			chosen = d
		}
	}
	return chosen, len(decisions) > 0 && (!recurs || month == 0 || monthOf(chosen) == month)
}

func addTo(samples map[pair]*sample, d logged, y, w float64, late bool) {
	add := func(key pair, shadow float64) {
		if samples[key] == nil {
			samples[key] = &sample{}
		}
		s := samples[key]
		s.y = append(s.y, y)
		s.w = append(s.w, w)
		s.served = append(s.served, d.Prediction)
		s.shadow = append(s.shadow, shadow)
		s.clusters = append(s.clusters, s.people.Code(d.ID))
		if late {
			s.late++
		}
	}
	add(pair{d.Version, 0}, math.NaN())
	if d.ShadowPrediction != nil {
		add(pair{d.Version, d.Shadow}, *d.ShadowPrediction)
	}
}

func (p *Performance) judge(samples map[pair]*sample, binary bool) {
	late := 0
	for _, key := range slices.SortedFunc(maps.Keys(samples), pair.compare) {
		s := samples[key]
		if key.shadow == 0 {
			p.Versions = append(p.Versions, Served{key.version, s.figures(s.served, binary), s.late})
			late += s.late
			continue
		}
		i := slices.IndexFunc(p.Shadows, func(c Comparison) bool { return key == pair{c.Version, c.Shadow} })
		if i < 0 {
			i = len(p.Shadows)
			p.Shadows = append(p.Shadows, Comparison{Version: key.version, Shadow: key.shadow})
		}
		p.Shadows[i].Outcomes = s.paired(binary)
	}
	switch {
	case len(samples) == 0:
		p.Note = "No logged decision has a known outcome in the dataset yet."
	case late > 0:
		p.Note = fmt.Sprintf("For %s, the decision came after the row's month. A version may have been fitted to such rows, which flatters it.",
			words.Count(late, "row"))
	}
}

func (s *sample) figures(predictions []float64, binary bool) monitoring.Figures {
	f := monitoring.Figures{
		Rows: len(s.y), Metric: "mse", Predicted: metrics.Defined(stat.Mean(predictions, s.w)), Observed: metrics.Defined(stat.Mean(s.y, s.w)),
	}
	if binary {
		f.Metric = "auc"
		for _, y := range s.y {
			f.Bads += int(y)
		}
	}
	switch {
	case monitoring.TooFewRows(binary, f.Rows, f.Bads):
	case !binary:
		f.Value = metrics.Defined(metrics.MSE(s.y, s.w, predictions))
	default:
		f.Value = metrics.Defined(metrics.DeLong(s.y, s.w, predictions).Value)
	}
	return f
}

func (s *sample) paired(binary bool) *Paired {
	p := &Paired{Served: s.figures(s.served, binary), Shadow: s.figures(s.shadow, binary)}
	if p.Served.Value == nil {
		return p
	}
	gain := s.gain(binary)
	_, chance := gain.Test()
	p.Gain = metrics.Defined(gain.Value)
	p.P = metrics.Defined(chance)
	return p
}

func (s *sample) gain(binary bool) metrics.Estimate {
	if binary {
		return s.clusters.PairedAUC(s.y, s.w, s.shadow, s.served)
	}
	return s.clusters.PairedMSE(s.y, s.w, s.shadow, s.served)
}
