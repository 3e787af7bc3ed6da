package validation_test

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// kind is a sort of generated book whose truth is known.
type kind struct {
	loans, months, wait int
	growth              float64 // the last month's volume over the first's
	level, signal       float64 // the log odds of an average loan, and their spread
	rise                float64 // added to the log odds from the third last mature month on
	borrowers           int     // if set, the loans are shared among so many, each with a risk of their own that no column shows
	panel               bool    // a row for each loan and month, which is bad if a default follows within the wait
	keptGoods           float64 // if set, only this share of the goods is in the extract, weighted to make up
	copies              bool    // every loan is in the file twice
	numeric             bool    // the outcome is the log odds, plus noise
	spec                string  // lines that replace those of the usual spec
}

// extract is a generated book, with the applicants that its model would meet when live.
type extract struct {
	book, live *table.Table
	truth      []float64 // each live row's probability of default, or its mean outcome
}

// applicant has ten numbers, of which four matter, and a product.
type applicant struct {
	x       [10]float64
	product int
	risk    float64
}

func drawApplicant(r *rand.Rand, signal float64) applicant {
	var a applicant
	common := r.NormFloat64()
	for j := range a.x {
		a.x[j] = 0.5*common*float64(1-j/5) + 0.85*r.NormFloat64()
	}
	a.product = r.IntN(4)
	a.risk = signal * (0.6*a.x[0] + 0.3*a.x[1] - 0.5*a.x[5] + 0.3*a.x[6] + 0.2*(float64(a.product)-1.5))
	return a
}

// rows collects a table row by row.
type rows struct {
	numbers map[string][]float64
	texts   map[string][]string
}

func (t *rows) add(a applicant, numbers map[string]float64) {
	if t.numbers == nil {
		t.numbers, t.texts = map[string][]float64{}, map[string][]string{}
	}
	for j, x := range a.x {
		name := "x" + strconv.Itoa(j)
		t.numbers[name] = append(t.numbers[name], math.Round(1000*x)/1000)
	}
	t.texts["product"] = append(t.texts["product"], "abcd"[a.product:][:1])
	for name, v := range numbers {
		t.numbers[name] = append(t.numbers[name], v)
	}
}

func (t *rows) table() *table.Table {
	columns := []*table.Column{table.NewStrings("product", t.texts["product"])}
	for _, name := range slices.Sorted(maps.Keys(t.numbers)) {
		if name == "month" {
			columns = append(columns, table.NewDates(name, t.numbers[name]))
		} else {
			columns = append(columns, table.NewNumbers(name, t.numbers[name]))
		}
	}
	return &table.Table{Columns: columns}
}

func (k kind) fields(id, borrower, month int, y, weight float64) map[string]float64 {
	if month+k.wait >= k.months {
		y = math.NaN()
	}
	return map[string]float64{"id": float64(id), "borrower": float64(borrower), "month": table.Month(2018*12 + month).Days(), "y": y, "w": weight}
}

func (k kind) generate(r *rand.Rand) extract {
	if k.panel {
		return k.generatePanel(r)
	}
	hidden := make([]float64, max(1, k.borrowers))
	for i := range k.borrowers {
		hidden[i] = 0.5 * r.NormFloat64()
	}
	var book, live rows
	for id := range k.loans {
		a := drawApplicant(r, k.signal)
		borrower := r.IntN(len(hidden))
		month := k.drawMonth(r)
		eta := k.level + a.risk + hidden[borrower]
		if month >= k.months-k.wait-3 {
			eta += k.rise
		}
		y, weight := 0.0, 1.0
		switch {
		case k.numeric:
			y = eta + r.NormFloat64()
		case r.Float64() < metrics.Logistic(eta):
			y = 1
		case k.keptGoods > 0 && r.Float64() > k.keptGoods:
			continue
		case k.keptGoods > 0:
			weight = 1 / k.keptGoods
		}
		book.add(a, k.fields(id, borrower, month, y, weight))
		if k.copies {
			book.add(a, k.fields(id, borrower, month, y, weight))
		}
	}
	truth := make([]float64, 5000)
	for i := range truth {
		a := drawApplicant(r, k.signal)
		live.add(a, nil)
		truth[i] = k.level + a.risk + k.rise + hidden[r.IntN(len(hidden))]
	}
	return extract{book.table(), live.table(), metrics.Predictions(!k.numeric, truth)}
}

// drawMonth inverts the distribution of a volume that grows geometrically.
func (k kind) drawMonth(r *rand.Rand) int {
	share := r.Float64()
	if k.growth > 1 {
		share = math.Log1p(share*(k.growth-1)) / math.Log(k.growth)
	}
	return int(share * float64(k.months))
}

// generatePanel keeps each loan for 30 months, or until it defaults. The live rows are the loans of the last month.
func (k kind) generatePanel(r *rand.Rand) extract {
	const life = 30
	var book, live rows
	var truth []float64
	for id := range k.loans {
		a := drawApplicant(r, k.signal)
		hazard := metrics.Logistic(k.level + a.risk)
		opened := r.IntN(k.months+life) - life
		defaulted := opened + int(math.Log(1-r.Float64())/math.Log1p(-hazard))
		for month := max(0, opened); month < min(k.months, opened+life, defaulted+1); month++ {
			y := 0.0
			if defaulted-month < k.wait {
				y = 1
			}
			book.add(a, k.fields(id, id, month, y, 1))
			if month == k.months-1 {
				live.add(a, nil)
				truth = append(truth, 1-math.Pow(1-hazard, float64(k.wait)))
			}
		}
	}
	return extract{book.table(), live.table(), truth}
}
