package chart

import (
	"bytes"
	"context"
	"encoding/xml"
	"io"
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestTicksAreRoundAndSpanTheData(t *testing.T) {
	for _, c := range []struct {
		kind   Kind
		values []float64
		want   string
	}{
		{Linear, []float64{0.62, 0.71}, "0.62 0.64 0.66 0.68 0.70 0.72"},
		{Linear, []float64{-0.3, 0.45}, "-0.4 -0.2 0.0 0.2 0.4 0.6"},
		{Linear, []float64{0}, "0.0 0.2 0.4 0.6 0.8 1.0"},
		{Count, []float64{0, 2267}, "0 500 1,000 1,500 2,000 2,500"},
		{Count, []float64{1, 3}, "1 2 3"},
		{Percent, []float64{0, 0.023, math.NaN()}, "0.0% 0.5% 1.0% 1.5% 2.0% 2.5%"},
		{Month, []float64{2007*12 + 5, 2011*12 + 11}, "2008-01 2009-01 2010-01 2011-01"},
		{Log, []float64{1, 2500, 0}, "1 10 100 1,000 10,000"},
		{Falling, []float64{0.2, 0.0002, 0}, "0.1 0.01 0.001"},
	} {
		if got := strings.Join(Axis{Kind: c.kind}.fit(c.values, 5).labels, " "); got != c.want {
			t.Errorf("%v has ticks %s, want %s", c.values, got, c.want)
		}
	}
}

func TestCoordinatesAreRoundedToATenth(t *testing.T) {
	for v, want := range map[float64]string{0: "0", -0.04: "0", -0.26: "-0.3", 9.96: "10", 123.44: "123.4"} {
		c := canvas{Buffer: new(bytes.Buffer)}
		if c.place("#", v); c.String() != want {
			t.Errorf("%v is written as %s, want %s", v, c.Buffer, want)
		}
	}
}

func TestAThresholdCrossesThePlotAndIsKeptInView(t *testing.T) {
	draw := func(series ...Series) string {
		var markup strings.Builder
		if err := (Plot{X: Axis{Kind: Month}, Series: series}).Render(t.Context(), &markup); err != nil {
			t.Fatal(err)
		}
		return markup.String()
	}
	limit, data := Threshold(Key{"Red", Vermilion}, 1), Series{Mark: Dots, Points: []Point{{X: 2024 * 12, Y: 0}}}
	// The frame's top is at 30 and its right at 480 - 28. A threshold has no month of its own.
	if got := draw(limit, data); !strings.Contains(got, ` 30L452 30"/></g>`) || strings.Contains(got, "0000-") {
		t.Errorf("the plot is %s", got)
	}
	if got := draw(limit); !strings.Contains(got, "Nothing to draw") {
		t.Errorf("a plot without data is %s", got)
	}
}

func TestAnyValuesAndTextGiveSoundMarkup(t *testing.T) {
	const hostile = `"><script>年龄&`
	odd := rapid.SampledFrom([]float64{0, 1, 1 + 1e-15, -1, 5e-324, math.NaN(), math.Inf(1), math.Inf(-1)})
	value := rapid.OneOf(rapid.Float64Range(-1e12, 1e12), odd)
	rapid.Check(t, func(t *rapid.T) {
		axis := func() Axis { return Axis{Title: hostile, Kind: Kind(rapid.IntRange(0, int(Falling)).Draw(t, "kind"))} }
		key := Key{hostile, Blue}
		series, row := Series{Key: key, Mark: Mark(rapid.IntRange(0, int(Limit)).Draw(t, "mark")), Tip: hostile}, Row{Name: hostile, Note: hostile}
		heatmap := Heatmap{Label: hostile, Columns: []string{hostile, "b", "c", "d"}, Zero: hostile, Undefined: hostile}
		for _, v := range rapid.SliceOfN(rapid.SliceOfN(value, 4, 4), 0, 4).Draw(t, "values") {
			series.Points = append(series.Points, Point{v[0], v[1], v[2], v[3], hostile})
			row.Spans = append(row.Spans, Span{key, v[0], v[1], hostile})
			row.Dots = append(row.Dots, Dot{key, Point{v[0], v[1], v[2], v[3], hostile}})
			heatmap.Rows, heatmap.Notes, heatmap.Values = append(heatmap.Rows, hostile), append(heatmap.Notes, hostile), append(heatmap.Values, v)
		}
		for _, render := range []func(context.Context, io.Writer) error{
			Plot{Label: hostile, X: axis(), Y: axis(), Series: []Series{series}}.Render,
			Spans{Label: hostile, X: axis(), Rows: []Row{row}}.Render,
			heatmap.Render,
		} {
			var markup strings.Builder
			if err := render(context.Background(), &markup); err != nil {
				t.Fatal(err)
			}
			text := markup.String()
			err := xml.Unmarshal([]byte("<p>"+text+"</p>"), new(struct{}))
			if err != nil || strings.Contains(text, "<script") || strings.Contains(text, "NaN") || strings.Contains(text, "Inf") {
				t.Fatalf("%v in %s", err, text)
			}
		}
	})
}
