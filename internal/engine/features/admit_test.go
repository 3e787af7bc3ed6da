package features

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/ballast-risk/ballast/internal/engine/table"
)

// wantNotices takes each notice as "column:code".
func wantNotices(t *testing.T, e *Encoder, want ...string) {
	t.Helper()
	got := generate(len(e.Notices), func(i int) string { return e.Notices[i].Column + ":" + e.Notices[i].Code })
	if !slices.Equal(got, want) {
		t.Fatalf("notices = %v, want %q", e.Notices, want)
	}
}

func TestLeaksThatMarkPartOfTheBookAreKeptOut(t *testing.T) {
	const n = 40_000
	random := seeded(1)
	x, y := risky(random, n, 0.5)
	// marking gives a share of one class's rows one kind of value, and all other rows another.
	marking := func(name string, class, share float64, marked, other func() float64) *table.Column {
		return numbers(name, generate(n, func(i int) float64 {
			if y[i] == class && random.Float64() < share {
				return marked()
			}
			return other()
		})...)
	}
	always := func(v float64) func() float64 { return func() float64 { return v } }
	odd := func() float64 { return float64(1 + 2*random.IntN(3)) }
	columns := []*table.Column{
		numbers("x", x...),
		marking("paid_off", 0, 0.05, always(1), always(0)),
		marking("refund", 0, 0.05, random.ExpFloat64, always(0)),
		marking("closed_after", 0, 0.05, random.Float64, always(blank)),
		marking("purged", 0, 0.05, always(blank), random.Float64),
		marking("inner_code", 0, 0.05, always(2), odd),
		marking("level", 0, 0.05, always(2), odd).AsText(),
		marking("collected", 1, 0.05, always(-1), random.Float64),
		marking("misfiled", 0, 0.2, always(1), func() float64 { return flag(random.Float64() < 0.001) }),
	}
	f := fit(t, "", y, columns...)
	wantTerms(t, f, "x")
	for _, d := range f.Dropped {
		if d.Code != CodeLeak {
			t.Errorf("%+v", d)
		}
	}
}

func TestHonestPredictorsWithPureEndsStay(t *testing.T) {
	for seed := range uint64(12) {
		n := 3000 << (seed % 6)
		random := seeded(seed)
		x := generate(n, func(int) float64 { return random.NormFloat64() })
		// The safest grade has a bad rate near 0.05%, and the fifty with many delinquencies are all bad.
		y := generate(n, func(i int) float64 { return flag(i < 50 || random.Float64() < 1/(1+math.Exp(4-1.6*x[i]))) })
		grades := generate(n, func(i int) float64 { return math.Floor(1.5 * max(x[i], -1.5)) })
		f := fit(t, "", y,
			numbers("score", x...), numbers("grade", grades...),
			numbers("letter", generate(n, func(i int) float64 { return math.Floor(max(x[i], -1.5)) })...).AsText(),
			numbers("delinquencies", generate(n, func(i int) float64 { return 9*flag(i < 50) + float64(i%2) })...),
			numbers("branch", generate(n, func(int) float64 { return float64(random.IntN(40)) })...).AsText())
		wantDropped(t, f)
	}
}

func TestASparseColumnThatMarksPartOfTheBookIsUsedWithANotice(t *testing.T) {
	const n = 10_000
	y := generate(n, func(i int) float64 { return flag(i%5 == 1) })
	rows := generate(n/10, func(i int) int32 { return int32(10 * i) })
	e := encoder(t, "", y, nil,
		table.NewSparse("word", n, rows, repeat(1.0, len(rows))), table.NewSparse("doubled", n, rows, repeat(2.0, len(rows))))
	wantNotices(t, e, "word:leak", "doubled:leak", "doubled:twin")
	wantTerms(t, e.Fit(table.Sequence(n)), "word")
}

func TestFiftyBadsDoNotMakeTheRestOfASafeBookALeak(t *testing.T) {
	x, y := expand(cell[float64]{0, 20_000, 100}, cell[float64]{1, 0, 50})
	wantDropped(t, fit(t, "", y, numbers("x", x...)))
}

func TestAFewLoansOfAPanelWithNoDefaultAreNoLeak(t *testing.T) {
	const loans, months = 1000, 36
	y := generate(loans*months, func(i int) float64 { return flag(i/months%10 == 9) })
	loan := numbers("loan", generate(len(y), func(i int) float64 { return float64(i / months) })...)
	few := numbers("few", generate(len(y), func(i int) float64 { return flag(i/months%50 == 0) })...) // 20 loans, 720 rows
	wantDropped(t, fit(t, "columns: {entity: loan}", y, loan, few))
	wantDropped(t, fit(t, "features: {exclude: [loan]}", y, loan, few), "few:leak")
}

func TestLaterDatesHeldAsNumbersAreKeptOut(t *testing.T) {
	const n = 3000
	random := seeded(1)
	x, y := risky(random, n, 0.5)
	issued := generate(n, func(i int) time.Time { return time.Date(2018, 1, 1+i/3, 0, 0, 0, 0, time.UTC) })
	shifted := func(name string, days int, write func(time.Time) float64) *table.Column {
		return numbers(name, generate(n, func(i int) float64 {
			return write(issued[i].AddDate(0, 0, int(float64(days)*random.Float64())))
		})...)
	}
	month := func(d time.Time) float64 { return float64(100*d.Year() + int(d.Month())) }
	day := func(d time.Time) float64 { return 100*month(d) + float64(d.Day()) }
	serial := func(d time.Time) float64 { return table.Days(d) + 25569 }
	honest := []*table.Column{
		numbers("x", x...), shifted("opened", -3000, day), shifted("applied_date", -20, serial),
		numbers("income", generate(n, func(int) float64 { return float64(45_000 + random.IntN(5000)) })...),
	}
	later := []*table.Column{
		shifted("a", 900, day), shifted("b", 900, month), shifted("c", 900, serial), shifted("d", 900, table.Days),
		shifted("e", 900, func(d time.Time) float64 { return float64(d.Unix()) }),
		shifted("f", 900, func(d time.Time) float64 { return float64(d.Year()) }),
	}
	dates := table.NewDates("issued", generate(n, func(i int) float64 { return table.Days(issued[i]) }))
	s := "name: test\noutcome: {column: y, known_after_months: 0}\ncolumns: {time: issued}"
	f := encoderOf(t, s, y, nil, slices.Concat(honest, later, []*table.Column{dates})...).Fit(table.Sequence(n))
	wantDropped(t, f, "a:leak", "b:leak", "c:leak", "d:leak", "e:leak", "f:leak")
	wantDropped(t, fit(t, "", y, honest[0], later[0], later[1]), "a:leak", "b:leak")
}

// Two unit normals that lie d apart have an AUC of Φ(d/√2): 0.86 at 1.53, and 0.75 at 0.95.
func TestAVeryStrongVariableNeedsTheModellersWord(t *testing.T) {
	const n = 10_000
	random := seeded(1)
	_, y := risky(random, n, 0)
	apart := func(name string, d float64) *table.Column {
		return numbers(name, generate(n, func(i int) float64 { return d*y[i] + random.NormFloat64() })...)
	}
	columns := []*table.Column{apart("last_payment", 1.53), apart("bureau", 0.95), apart("status", 9)}
	e := encoder(t, "", y, nil, columns...)
	wantNotices(t, e, "last_payment:leak", "bureau:strong", "status:leak")
	wantTerms(t, e.Fit(table.Sequence(n)), "last_payment", "bureau")

	e = encoder(t, "features: {rules: {last_payment: {known_at_decision: true}, status: {known_at_decision: true}}}", y, nil, columns...)
	wantNotices(t, e, "last_payment:known_at_decision", "bureau:strong", "status:leak")
	wantTerms(t, e.Fit(table.Sequence(n)), "last_payment", "bureau")
}

// A large last payment is an early payoff. It ranks no better than a bureau score, but clears a third of the goods.
func TestAVariableThatClearsMuchOfTheBookNeedsTheWordToo(t *testing.T) {
	for seed := range uint64(30) {
		n := 500 << (seed % 6)
		random := seeded(seed)
		_, y := risky(random, n, 0)
		bureau := numbers("bureau", generate(n, func(i int) float64 { return 0.95*y[i] + random.NormFloat64() })...)
		paid := numbers("paid", generate(n, func(i int) float64 {
			early := random.Float64() < []float64{0.45, 0.012}[int(y[i])]
			return random.Float64() + flag(early)*(0.5+2*random.Float64())
		})...)
		var leaks []string
		for _, notice := range encoder(t, "", y, nil, bureau, paid).Notices {
			if notice.Code == CodeLeak {
				leaks = append(leaks, notice.Column)
			}
		}
		if slices.Contains(leaks, "bureau") || n >= 4000 && leaks == nil {
			t.Errorf("seed %d, %d rows: the leaks are %q", seed, n, leaks)
		}
	}
}

func TestProtectedAttributesStayOutUntilNamedExactly(t *testing.T) {
	y := alternating(4)
	columns := []*table.Column{numbers("SEX", 1, 2, 2, 2), numbers("age", 20, 50, 30, 41), numbers("account_age", 1, 5, 2, 9)}
	for _, lines := range []string{"", `features: {include: ["S*", "a*"]}`, "features: {rules: {age: {force: true}}}"} {
		wantDropped(t, fit(t, lines, y, columns...), "SEX:protected", "age:protected")
	}
	e := encoder(t, `features: {include: ["*", age]}`, y, nil, columns...)
	wantTerms(t, e.Fit(table.Sequence(4)), "age", "account_age")
	wantNotices(t, e, "SEX:protected", "age:protected")
}

func TestOneOfAColumnAndItsCopiesIsKept(t *testing.T) {
	const n = 5000
	random := seeded(1)
	x, y := risky(random, n, 0.5)
	x[7] = blank
	of := func(name string, f func(float64) float64) *table.Column {
		return numbers(name, generate(n, func(i int) float64 { return f(x[i]) })...)
	}
	kinds := generate(n, func(int) int { return random.IntN(4) })
	label := func(name, format string) *table.Column {
		return table.NewStrings(name, generate(n, func(i int) string { return fmt.Sprintf(format, kinds[i]*3%4) }))
	}
	rare := generate(n, func(i int) float64 { return flag(i%200 == 1) })
	columns := []*table.Column{
		numbers("x", x...), numbers("same", x...),
		of("scaled", func(v float64) float64 { return 1200*v + 7 }),
		of("negated", func(v float64) float64 { return -v }),
		of("single", func(v float64) float64 { return float64(float32(v)) }),
		of("rounded", func(v float64) float64 { return math.Round(4 * v) }),
		numbers("kind_number", generate(n, func(i int) float64 { return float64(kinds[i]) })...),
		label("kind", "k%d"), label("kind_name", "kind %d"),
		numbers("rare", rare...), numbers("not_rare", generate(n, func(i int) float64 { return 1 - rare[i] })...),
	}
	for _, lines := range []string{"", "features: {encoding: woe}"} {
		var copies []string
		for _, d := range fit(t, lines, y, columns...).Dropped {
			if d.Code == CodeTwin {
				copies = append(copies, d.Variable)
			}
		}
		want := []string{"same", "scaled", "negated", "single", "rounded", "kind_number", "kind_name", "not_rare"}
		if !slices.Equal(copies, want) {
			t.Errorf("%q: the copies are %q, want %q", lines, copies, want)
		}
	}
	wantDropped(t, fit(t, "features: {rules: {same: {force: true}}}", y, columns[:2]...), "x:twin")

	// A close relative, a curve, and columns that share only an outlier are no copies.
	outlying := func(name string) *table.Column {
		return numbers(name, generate(n, func(i int) float64 { return random.Float64() + 1e9*flag(i%50 == 9) })...)
	}
	wantDropped(t, fit(t, "", y, columns[0], outlying("a"), outlying("b"),
		of("relative", func(v float64) float64 { return v + 0.1*random.NormFloat64() }),
		of("square", func(v float64) float64 { return (v + 10) * (v + 10) })))
}
