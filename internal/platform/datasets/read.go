package datasets

import (
	"fmt"
	"maps"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/ballast-risk/ballast/internal/engine/formats"
	"github.com/ballast-risk/ballast/internal/engine/notice"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/usererr"
	"github.com/ballast-risk/ballast/internal/engine/words"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
)

// A spec's `read` says how to read a file, but a server has read its files
// already. So a run goes ahead only where the stored values are those that the
// spec would have read, and says so where the spec alone would read others.

// asQuery writes options as an upload's parameters.
func asQuery(o formats.Options) url.Values {
	query := url.Values{}
	for key, value := range map[string]string{
		"encoding": o.Encoding, "delimiter": o.Delimiter, "decimal": o.Decimal, "date_order": o.DateOrder, "sheet": o.Sheet,
	} {
		if value != "" {
			query.Set(key, value)
		}
	}
	if o.HeaderRow != nil {
		query.Set("header_row", strconv.Itoa(*o.HeaderRow))
	}
	for _, name := range slices.Sorted(maps.Keys(o.Types)) {
		query.Add("types", name+":"+o.Types[name].String())
	}
	if len(o.Missing) > 0 {
		query["missing"] = slices.Compact(slices.Sorted(slices.Values(o.Missing)))
	}
	return query
}

// asSettings writes options for a message.
func asSettings(o formats.Options) string {
	var settings []string
	query := asQuery(o)
	for _, name := range slices.Sorted(maps.Keys(query)) {
		for _, value := range query[name] {
			settings = append(settings, usererr.Setting{Name: name, Value: value}.String())
		}
	}
	return strings.Join(settings, " and ")
}

// unmet returns the options of want that have lacks, as a query. It leaves out
// types, which the columns show, and the encoding and delimiter: a file that
// could be read without them was read rightly.
func unmet(want, have formats.Options) string {
	query, got := asQuery(want), asQuery(have)
	maps.DeleteFunc(query, func(key string, values []string) bool {
		return key == "types" || key == "encoding" || key == "delimiter" || slices.Equal(values, got[key])
	})
	return query.Encode()
}

// applyRead makes t, the rows of v, what the spec's `read` asks for, or refuses.
func applyRead(s *spec.Spec, v Version, t *table.Table) (notes []notice.Notice, err error) {
	refuse := func(format string, args ...any) error {
		cause := fmt.Sprintf(format, args...)
		return refusal.Conflict.Wrap(s.Errorf("read", "%s; upload the whole file again with %s, or change the spec",
			cause, asSettings(s.Read)))
	}
	if lacking := unmet(s.Read, v.Read); lacking != "" {
		return nil, refuse("version %d of dataset %q was not read with %s", v.Version, v.Dataset, lacking)
	}
	var converted []string
	for _, name := range slices.Sorted(maps.Keys(s.Read.Types)) {
		c, err := t.Column(name)
		if err != nil {
			return nil, refusal.Invalid.Wrap(s.Errorf("read.types."+name, "%v", err))
		}
		want := s.Read.Types[name]
		if c.Type == want || c.IsBlank() {
			continue
		}
		// Whole numbers are the codes that a spec most often asks to have as text.
		if want != table.Text || c.Type != table.Number || slices.ContainsFunc(c.Floats(), hasFraction) {
			return nil, refuse("version %d of dataset %q holds %q as %s, not %s", v.Version, v.Dataset, name, c.Type, want)
		}
		*c = *c.AsText()
		converted = append(converted, strconv.Quote(name))
	}
	if converted != nil {
		notes = append(notes, notice.Notice{Code: "read", Message: "Numbers are used as text in " + words.List(converted) +
			", so levels are written plainly: 1200, where the file may have 1,200 or 1200.0."})
	}

	extra := asQuery(v.Read)
	for key, values := range asQuery(s.Read) {
		extra[key] = slices.DeleteFunc(extra[key], func(value string) bool { return slices.Contains(values, value) })
	}
	if query := extra.Encode(); query != "" {
		notes = append(notes, notice.Notice{Code: "read", Message: "The dataset was uploaded with " + query +
			", which the spec's `read` lacks. " +
			"Add it there, so that `ballast run` and `ballast score` read files in the same way."})
	}
	return notes, nil
}

func hasFraction(x float64) bool { return math.Abs(x-math.Trunc(x)) > 0 }
