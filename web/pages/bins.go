package pages

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/usererr"
	"github.com/ballast-risk/ballast/internal/experiments"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
)

func (s *site) binRoutes() {
	s.route("GET /runs/:id/bins", access.Develop, s.editBins)
	s.route("POST /runs/:id/bins/preview", access.Develop, orBack(s.tryBins, s.editBins))
	s.action("POST /runs/:id/bins", access.Develop, s.saveBins, s.editBins)
}

// binEditor is one variable of a run's card, while its bins are being changed.
type binEditor struct {
	experiments.Card
	experiments.CardVariable
	effect *experiments.BinEffect // if it has just been tried
}

// binsOf is the editor's address, or that of an action under it.
func binsOf(run int64, variable string, action ...any) string {
	return at("runs", run, "bins") + at(action...) + "?" + url.Values{"variable": {variable}}.Encode()
}

// openBins starts on the strongest variable, unless the address names another.
func (s *site) openBins(v *visit) (e binEditor, err error) {
	e.Card, err = s.Experiments.Card(v.ctx, v.by, v.runID())
	if err != nil || len(e.Variables) == 0 {
		return e, err
	}
	name := v.form().Get("variable")
	k := slices.IndexFunc(e.Variables, func(x experiments.CardVariable) bool { return x.Name == name || name == "" })
	if k < 0 {
		return e, refusal.NotFound.Errorf("the card of run %d has no variable %.80q", v.runID(), name)
	}
	e.CardVariable = e.Variables[k]
	return e, nil
}

func (s *site) editBins(v *visit) error {
	e, err := s.openBins(v)
	if err != nil {
		return err
	}
	return v.show(binsPage(v, e))
}

func (s *site) tryBins(v *visit) error {
	e, change, err := s.sentBins(v)
	if err != nil {
		return err
	}
	effect, err := s.Experiments.TryBins(v.ctx, v.by, v.runID(), change)
	if err != nil {
		return err
	}
	e.effect = &effect
	return v.show(binsPage(v, e))
}

func (s *site) saveBins(v *visit) error {
	_, change, err := s.sentBins(v)
	if err != nil {
		return err
	}
	saved, err := s.Experiments.SaveBins(v.ctx, v.by, v.runID(), change)
	if err != nil {
		return err
	}
	text := either(saved.Revision > change.Revision, "Saved revision %d. The next run will have these bins.", "Revision %d has these bins already.")
	return v.done(binsOf(v.runID(), change.Variable), text, saved.Revision)
}

// sentBins reads the form.
func (s *site) sentBins(v *visit) (e binEditor, change experiments.BinChange, err error) {
	e, err = s.openBins(v)
	if err == nil {
		err = v.checkAgainst(e.fields()...)
	}
	if err != nil {
		return e, change, err
	}
	change = experiments.BinChange{Variable: e.Name, Revision: e.Revision}
	c := &change.Classing
	c.Shape = v.field("shape")
	if e.Text {
		return e, change, e.readLevels(v, c)
	}
	c.MissingWith = v.field("missing_with")
	for _, line := range v.lines("special") {
		pool, err := numbersIn("special", line)
		if err != nil {
			return e, change, err
		}
		c.Special = append(c.Special, pool)
	}
	c.Cuts, err = numbersIn("cuts", v.field("cuts"))
	return e, change, err
}

// numbersIn needs a space between numbers, so that 10,000 is never taken for two.
func numbersIn(field, text string) (numbers []float64, err error) {
	for word := range strings.FieldsSeq(text) {
		x, err := strconv.ParseFloat(strings.TrimSuffix(word, ","), 64)
		if err != nil || !metrics.Finite(x) {
			return nil, refusal.Invalid.Wrap(usererr.InvalidSetting.Errorf(field, "%.40q is not a number: write them as in 0.5, 12, 10000", word))
		}
		numbers = append(numbers, x)
	}
	return numbers, nil
}

func numbersText(numbers []float64) string {
	texts := make([]string, len(numbers))
	for i, x := range numbers {
		texts[i] = table.FormatNumber(x)
	}
	return strings.Join(texts, ", ")
}

func (e binEditor) specialText() string {
	var lines []string
	for _, pool := range e.Classing.Special {
		lines = append(lines, numbersText(pool))
	}
	return strings.Join(lines, "\n")
}

// levels lists a text variable's levels, in their order if they have one.
func (e binEditor) levels() []string {
	if !e.Text {
		return nil
	}
	order := e.Classing.Order
	rest := slices.DeleteFunc(slices.Concat(e.Classing.Groups...), func(level string) bool { return slices.Contains(order, level) })
	all := slices.Concat(order, rest)
	if with := e.Classing.MissingWith; with != "" && !slices.Contains(all, with) {
		all = append(all, with)
	}
	return all
}

// levelKey stands for a level in the form, since a browser does not send every text back unchanged.
func levelKey(level string) string { return fmt.Sprintf("level-%.8x", sha256.Sum256([]byte(level))) }

// fields is the whole form.
func (e binEditor) fields() []field { return append(e.levelFields(), e.settings()...) }

// settings is the form, but for the levels.
func (e binEditor) settings() []field {
	c := e.Classing
	revision := revisionField(e.Revision)
	shape := field{
		name: "shape", label: "Shape", initial: c.Shape,
		options: orNone("As the data shows", options(spec.Monotone, spec.Peak, spec.Valley, spec.Free)),
	}
	if !e.Text {
		return []field{
			revision,
			{
				name: "cuts", label: "Cuts", kind: "textarea", initial: numbersText(c.Cuts),
				hint: "Each starts a bin. Add one to split a bin, or remove one to join two.",
			},
			{
				name: "special", label: "Special values", kind: "textarea", initial: e.specialText(), example: "96, 98",
				hint: "Codes that are not quantities. Those on one line share their points.",
			},
			{name: "missing_with", label: "Blanks join the bin of", initial: c.MissingWith, hint: "A number. Without one, blanks have their own bin."},
			shape,
		}
	}
	if len(c.Order) == 0 {
		return []field{revision, e.blanksField()}
	}
	order := field{
		name: "order", label: "Order", hint: "In an order, only neighbours can share a bin.",
		options: []option{{value: "kept", text: c.Order[0] + " to " + c.Order[len(c.Order)-1]}, {value: "none", text: "None"}},
	}
	return []field{revision, order, e.blanksField(), shape}
}

// levelFields has a field for each level, which holds the number of its bin.
func (e binEditor) levelFields() (fields []field) {
	for _, level := range e.levels() {
		f := field{name: levelKey(level), label: level, kind: "number", attributes: map[string]any{"min": "1"}}
		if bin := slices.IndexFunc(e.Classing.Groups, func(g []string) bool { return slices.Contains(g, level) }); bin >= 0 {
			f.initial = strconv.Itoa(bin + 1)
		}
		fields = append(fields, f)
	}
	return fields
}

// blanksField offers each level as the one whose bin blanks join.
func (e binEditor) blanksField() field {
	f := field{name: "missing_with", label: "Blanks join the bin of", options: orNone("None: they have their own", nil)}
	for _, level := range e.levels() {
		f.options = append(f.options, option{value: levelKey(level), text: level})
		if level == e.Classing.MissingWith {
			f.initial = levelKey(level)
		}
	}
	return f
}

func (e binEditor) readLevels(v *visit, c *experiments.Classing) error {
	groups := map[int][]string{}
	for _, f := range e.levelFields() {
		if f.name == v.field("missing_with") {
			c.MissingWith = f.label
		}
		switch bin := whole(v.field(f.name)); {
		case bin > 0:
			groups[bin] = append(groups[bin], f.label)
		case v.field(f.name) != "":
			return refusal.Invalid.Wrap(usererr.InvalidSetting.Errorf(f.name, "the bin of %.80q must be a whole number from 1 up", f.label))
		}
	}
	for _, bin := range slices.Sorted(maps.Keys(groups)) {
		c.Groups = append(c.Groups, groups[bin])
	}
	if v.field("order") == "kept" {
		c.Order = e.Classing.Order
	}
	return nil
}
