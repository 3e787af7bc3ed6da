package table

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/ballast-risk/ballast/internal/testkit"
)

func TestRowHashIgnoresColumnOrderAndStorage(t *testing.T) {
	nan, negativeZero := math.NaN(), math.Copysign(0, -1)
	a := HashRows([]*Column{numbers("x", 0, 1, 0, nan), numbers("z", 1, 0, 0, 0)}, 4)
	b := HashRows([]*Column{NewSparse("z", 4, []int32{0}, []float64{1}), numbers("x", 0, 1, negativeZero, -nan)}, 4)
	testkit.Equal(t, "hashes", fmt.Sprint(a), fmt.Sprint(b))
	testkit.Equal(t, "hashes of text", fmt.Sprint(HashRows([]*Column{texts("x", "0", "1", "0", ""), texts("z", "1", "0", "0", "0")}, 4)), fmt.Sprint(a))
	testkit.Equal(t, "distinct hashes", len(slices.Compact(slices.Sorted(slices.Values(a)))), 4)
}

func numbers(name string, values ...float64) *Column { return NewNumbers(name, values) }

func texts(name string, values ...string) *Column { return NewStrings(name, values) }
