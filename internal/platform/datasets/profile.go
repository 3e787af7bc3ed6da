package datasets

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/parallel"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

const (
	// profileRows is the most rows of a month that are looked at. They are drawn at random, with a fixed seed.
	profileRows = 4096
	// A column with more distinct values than these is free text or a quantity, and has no levels to keep to.
	mostLevels, mostCodes = 200, 12
)

// profile sums up the columns of some months, by name.
type profile struct {
	first, last table.Month
	rows        int
	columns     map[string]*columnProfile
}

// columnProfile sums up one column in terms that add over months.
type columnProfile struct {
	rows, known, zeros, negatives float64
	least, most                   float64
	logs, logSquares              float64            // sums over the sizes of the numbers other than 0
	fractional                    bool               // some number is not whole
	steady                        map[string]float64 // the rows of months in which it has one value, by that value

	levels   map[string]float64
	unlisted float64 // rows whose values came after levels was full
}

func newProfile() *profile { return &profile{columns: map[string]*columnProfile{}} }

func profileOf(month table.Month, t *table.Table) *profile {
	rows := table.Sequence(t.Rows())
	if len(rows) > profileRows {
		random := rand.New(rand.NewPCG(1, 1))
		for i := range profileRows {
			j := i + random.IntN(len(rows)-i)
			rows[i], rows[j] = rows[j], rows[i]
		}
		rows = rows[:profileRows]
		slices.Sort(rows)
	}
	columns := make([]*columnProfile, len(t.Columns))
	parallel.For(len(columns), func(j int) {
		if _, _, sparse := t.Columns[j].Sparse(); !sparse {
			columns[j] = profileColumn(t.Columns[j].Take(rows))
		}
	})
	p := &profile{first: month, last: month, rows: t.Rows(), columns: map[string]*columnProfile{}}
	for j, c := range columns {
		if c != nil {
			p.columns[t.Columns[j].Name] = c
		}
	}
	return p
}

func newColumnProfile() *columnProfile {
	return &columnProfile{least: math.Inf(1), most: math.Inf(-1), levels: map[string]float64{}, steady: map[string]float64{}}
}

func profileColumn(c *table.Column) *columnProfile {
	p := newColumnProfile()
	p.rows = float64(c.Len())
	codes := map[float64]float64{}
	for row := range c.Len() {
		if c.Missing(row) {
			continue
		}
		p.known++
		if c.Type == table.Text {
			p.countLevel(c.String(row), 1)
			continue
		}
		v := c.Float(row)
		p.countNumber(v)
		if len(codes) <= mostCodes || codes[v] > 0 {
			codes[v]++
		} else {
			p.unlisted++
		}
	}
	for v, n := range codes {
		p.levels[table.FormatNumber(v)] = n
	}
	if len(p.levels) == 1 && p.known >= 5 {
		maps.Copy(p.steady, p.levels)
	}
	return p
}

func (p *columnProfile) countLevel(level string, n float64) {
	if len(p.levels) <= mostLevels || p.levels[level] > 0 {
		p.levels[level] += n
	} else {
		p.unlisted += n
	}
}

func (p *columnProfile) countNumber(v float64) {
	p.least = min(p.least, v)
	p.most = max(p.most, v)
	p.fractional = p.fractional || hasFraction(v)
	if v == 0 {
		p.zeros++
		return
	}
	if v < 0 {
		p.negatives++
	}
	size := math.Log(math.Abs(v))
	p.logs += size
	p.logSquares += size * size
}

func (p *profile) add(other *profile) {
	if p.rows == 0 {
		p.first, p.last = other.first, other.last
	}
	p.first = min(p.first, other.first)
	p.last = max(p.last, other.last)
	p.rows += other.rows
	for name, c := range other.columns {
		if p.columns[name] == nil {
			p.columns[name] = newColumnProfile()
		}
		p.columns[name].add(c)
	}
}

func (p *columnProfile) add(other *columnProfile) {
	p.rows += other.rows
	p.known += other.known
	p.zeros += other.zeros
	p.negatives += other.negatives
	p.least = min(p.least, other.least)
	p.most = max(p.most, other.most)
	p.logs += other.logs
	p.logSquares += other.logSquares
	p.fractional = p.fractional || other.fractional
	for level, n := range other.steady {
		p.steady[level] += n
	}
	p.unlisted += other.unlisted
	for level, n := range other.levels {
		p.levels[level] += n
	}
}

func (p *columnProfile) blanks() metrics.Share {
	return metrics.Share{Count: p.rows - p.known, Of: p.rows}
}

// share is a count among the values that are not blank.
func (p *columnProfile) share(count float64) metrics.Share {
	return metrics.Share{Count: count, Of: p.known}
}

func (p *columnProfile) nonZeros() float64 { return p.known - p.zeros }

// logSize returns the mean and variance of the logarithms of the numbers' sizes.
func (p *columnProfile) logSize() (mean, variance float64) {
	mean = p.logs / p.nonZeros()
	return mean, max(0, p.logSquares/p.nonZeros()-mean*mean)
}

// singles counts the levels that occur once. Their share estimates that of
// the levels not yet seen (Good, Biometrika 40, 1953).
func (p *columnProfile) singles() (n float64) {
	for _, count := range p.levels {
		if count == 1 {
			n++
		}
	}
	return n
}

// hasLevels reports whether the column keeps to a short list of words or of whole codes.
func (p *columnProfile) hasLevels(t table.Type) bool {
	most := mostLevels
	if t != table.Text {
		most = mostCodes
	}
	return t != table.Date && !p.fractional && p.unlisted == 0 && len(p.levels) <= most && 10*p.singles() < p.known
}

// isSerial reports whether the column numbers its rows, so that it grows without end.
func (p *columnProfile) isSerial() bool {
	return !p.fractional && p.singles() == float64(len(p.levels)) && p.known > mostCodes && p.most-p.least < 2*p.known
}

// isSteady reports whether the column mostly has one value in a month.
func (p *columnProfile) isSteady() bool {
	rows := 0.0
	for _, n := range p.steady {
		rows += n
	}
	return 2*rows > p.known
}

// isPeriodic reports whether a column with this history describes the month and not the loan,
// as a fiscal year or a market rate does. Such a column rightly takes new values.
func (p *columnProfile) isPeriodic(now *columnProfile) bool {
	return p.isSteady() && (len(p.steady) > 1 || len(p.levels) == 1 && len(now.levels) == 1)
}

// isFlag reports whether the column has only zeros and ones.
func (p *columnProfile) isFlag() bool { return p.known > 0 && p.levels["0"]+p.levels["1"] == p.known }
