package releases_test

import (
	"encoding/json"
	"math"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/boost"
	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/model"
)

// dropImmaterialReasons takes out of a release's scores the reasons that docs/reference/features.md says are
// no longer given: those under one point, unless it is the first of a row that is that much riskier than the average.
func (r *restored) dropImmaterialReasons(t *testing.T, request string, was map[string]any) {
	const onePoint = math.Ln2 / 20
	version := strings.TrimSuffix(strings.TrimPrefix(request, "POST "), "/score")
	m, err := model.Parse([]byte(r.reader(t).Expect(http.StatusOK, "GET "+version+"/export?format=json", "").Body))
	check(t, err)
	var sent struct{ Records []map[string]any }
	check(t, json.Unmarshal(r.Records, &sent))
	for i, result := range was["results"].([]any) {
		excess, total := excesses(m, sent.Records[i])
		result := result.(map[string]any)
		reasons := result["reasons"].([]any)
		material := slices.DeleteFunc(slices.Clone(reasons), func(reason any) bool {
			return excess[reason.(map[string]any)["variable"].(string)] < onePoint
		})
		if len(material) == 0 && len(reasons) > 0 && total >= onePoint {
			material = reasons[:1]
		}
		result["reasons"] = material
	}
}

// excesses returns how far each variable's contribution to a record's log odds lies above its average, and their sum.
func excesses(m *model.Model, record map[string]any) (byName map[string]float64, total float64) {
	var bins []uint8
	var contributions []float64
	for _, p := range m.Predictors {
		raw := features.Raw{Blank: record[p.Name] == nil}
		raw.Number, _ = record[p.Name].(float64)
		raw.Level, _ = record[p.Name].(string)
		in := p.Encode(raw)
		bins = append(bins, uint8(in.Bin))
		contributions = append(contributions, p.Contribution(in))
	}
	if m.Trees != nil {
		contributions = boost.NewExplainer(m.Trees).Explain(bins, 1)
	}
	byName = map[string]float64{}
	for j, p := range m.Predictors {
		byName[p.Name] = contributions[j] - p.Average
		total += byName[p.Name]
	}
	return byName, total
}
