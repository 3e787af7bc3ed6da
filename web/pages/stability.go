package pages

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/engine/words"
	"github.com/ballast-risk/ballast/internal/registry"
	"github.com/ballast-risk/ballast/web/chart"
)

const (
	shownRetrains  = 24
	shownVariables = 40
)

func (s *site) stability(v *visit) error {
	retrains, err := s.Registry.Retrains(v.ctx, v.by, v.name(), v.page(shownRetrains))
	if err != nil {
		return err
	}
	return v.show(stabilityPage(v, retrains))
}

// retrainPlots follow the holdout's leading figure, and the turnover of variables, from version to version.
func retrainPlots(retrains []registry.Retrain) (holdout, turnover chart.Plot) {
	var (
		x       = chart.Axis{Title: "Version", Kind: chart.Count}
		figures = chart.Series{Key: chart.Key{Colour: chart.Blue}, Mark: chart.Joined}
		jaccard = chart.Series{Key: chart.Key{Name: "Jaccard index; 1 is the same variables", Colour: chart.Blue}, Mark: chart.Joined}
		metric  string
	)
	for _, r := range retrains {
		x.Include = append(x.Include, float64(r.Version))
		if name, figure := quality(r.Holdout); figure != nil && name == cmp.Or(metric, name) {
			point := chart.Point{X: float64(r.Version), Y: *figure, Tip: fmt.Sprintf("Version %d: %s, on %s", r.Version, qualityText(r.Holdout), words.Count(r.Holdout.Rows, "row"))}
			metric, figures.Name = name, name
			if r.Holdout.AUC != nil {
				point.Low = r.Holdout.AUC.Low
				point.High = r.Holdout.AUC.High
				figures.Name = "AUC, with its 95% interval"
			}
			figures.Points = append(figures.Points, point)
		}
		if c := r.Change; c != nil {
			tip := fmt.Sprintf("Version %d: %.2f; %d in, %d out", r.Version, c.Jaccard, len(c.Added), len(c.Removed))
			jaccard.Points = append(jaccard.Points, chart.Point{X: float64(r.Version), Y: c.Jaccard, Tip: tip})
		}
	}
	return chart.Plot{Label: "The holdout's figure by version", X: x, Y: chart.Axis{Title: "Holdout " + metric}, Series: []chart.Series{figures}},
		chart.Plot{Label: "Variables kept by version", X: x, Y: chart.Axis{Title: "Jaccard index", Include: []float64{0, 1}}, Series: []chart.Series{jaccard}}
}

// largest names up to n of the sizes, the largest first.
func largest(sizes map[string]float64, n int) []string {
	names := sortedKeys(sizes)
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(sizes[b], sizes[a]) })
	return names[:min(len(names), n)]
}

// effects maps the strongest variables' signed effects, from the oldest version to the newest.
func effects(newestFirst []registry.Retrain) chart.Heatmap {
	h := chart.Heatmap{Label: "Each variable's effect by version", Zero: "Not selected"}
	values, strength := map[string][]float64{}, map[string]float64{}
	for i, r := range slices.Backward(newestFirst) {
		h.Columns = append(h.Columns, fmt.Sprint("v", r.Version))
		for _, variable := range r.Variables {
			if values[variable.Name] == nil {
				values[variable.Name] = make([]float64, len(newestFirst))
			}
			values[variable.Name][len(newestFirst)-1-i] = math.Copysign(variable.Effect, either(variable.Direction == model.Negative, -1.0, 1))
			strength[variable.Name] += variable.Share
		}
	}
	for _, name := range largest(strength, shownVariables) {
		used := slices.DeleteFunc(slices.Clone(values[name]), func(effect float64) bool { return effect == 0 })
		h.Rows = append(h.Rows, name)
		h.Values = append(h.Values, values[name])
		h.Notes = append(h.Notes, fmt.Sprintf("%d of %d", len(used), len(newestFirst)))
	}
	return h
}
