package features

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

var blank = math.NaN()

// failer is a *testing.T, a *testing.B or a *rapid.T.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// encoder prepares columns under some lines of a spec. The rows that y covers
// are development, and a nil w weighs each as 1.
func encoder(t failer, lines string, y, w []float64, columns ...*table.Column) *Encoder {
	t.Helper()
	outcome := "binary"
	if slices.ContainsFunc(y, func(v float64) bool { return v != 0 && v != 1 }) {
		outcome = "numeric"
	}
	return encoderOf(t, "name: test\noutcome: {column: y, type: "+outcome+"}\n"+lines, y, w, columns...)
}

// encoderOf takes a whole spec, whose outcome is y.
func encoderOf(t failer, text string, y, w []float64, columns ...*table.Column) *Encoder {
	t.Helper()
	s, err := spec.Parse([]byte(text))
	if err != nil {
		t.Fatalf("%v", err)
	}
	data, err := table.New(append(slices.Clone(columns), table.Blank("y", table.Number, columns[0].Len()))...)
	if err != nil {
		t.Fatalf("%v", err)
	}
	if w == nil {
		w = repeat(1.0, len(y))
	}
	e, err := NewEncoder(data, s, y, w, len(y))
	if err != nil {
		t.Fatalf("%v", err)
	}
	return e
}

// fit learns from every development row.
func fit(t failer, lines string, y []float64, columns ...*table.Column) *Fold {
	t.Helper()
	return encoder(t, lines, y, nil, columns...).Fit(table.Sequence(len(y)))
}

func numbers(name string, x ...float64) *table.Column { return table.NewNumbers(name, x) }

func repeat[T any](v T, n int) []T { return slices.Repeat([]T{v}, n) }

func generate[T any](n int, f func(i int) T) []T {
	values := make([]T, n)
	for i := range values {
		values[i] = f(i)
	}
	return values
}

// alternating is an outcome that says nothing.
func alternating(n int) []float64 { return generate(n, func(i int) float64 { return float64(i % 2) }) }

// cell is some rows of one value.
type cell[T any] struct {
	value       T
	goods, bads int
}

func expand[T any](cells ...cell[T]) (x []T, y []float64) {
	for _, c := range cells {
		x = append(x, repeat(c.value, c.goods+c.bads)...)
		y = slices.Concat(y, repeat(0.0, c.goods), repeat(1.0, c.bads))
	}
	return x, y
}

// risky draws a normal x and an outcome whose log odds are slope*x - 1.5.
func risky(random *rand.Rand, n int, slope float64) (x, y []float64) {
	x = generate(n, func(int) float64 { return random.NormFloat64() })
	return x, generate(n, func(i int) float64 { return flag(random.Float64() < 1/(1+math.Exp(1.5-slope*x[i]))) })
}

func flag(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 1)) }

func near(t failer, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Fatalf("%s = %v, want %v", what, got, want)
	}
}

func wantTerms(t *testing.T, f *Fold, want ...string) {
	t.Helper()
	if got := generate(len(f.Terms), func(j int) string { return f.Terms[j].Name }); !slices.Equal(got, want) {
		t.Fatalf("terms = %q, want %q; dropped: %v", got, want, f.Dropped)
	}
}

// wantDropped takes each dropped variable as "name:code".
func wantDropped(t *testing.T, f *Fold, want ...string) {
	t.Helper()
	if got := generate(len(f.Dropped), func(j int) string { return f.Dropped[j].Variable + ":" + f.Dropped[j].Code }); !slices.Equal(got, want) {
		t.Fatalf("dropped = %v, want %q", f.Dropped, want)
	}
}
