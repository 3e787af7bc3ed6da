package pages

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/a-h/templ"

	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

// inputName names a model's input in the form by its place, since a column may be called anything.
func inputName(j int) string { return fmt.Sprint("x", j) }

// score shows the applicant's form, and scores what was posted to it.
func (s *site) score(v *visit) error {
	version, err := s.Registry.Read(v.ctx, v.by, v.ref())
	if err != nil {
		return err
	}
	if !v.posted() {
		return v.show(scorePage(v, version, nil))
	}
	record := map[string]any{}
	for j, input := range version.Inputs {
		switch text := v.field(inputName(j)); {
		case text == "":
			record[input.Name] = nil
		case input.Type != table.Number:
			record[input.Name] = text
		default:
			record[input.Name] = json.Number(text)
		}
	}
	scores, err := s.Serving.Score(v.ctx, v.by, v.ref(), []map[string]any{record}, false)
	if isRefusal(err) {
		v.refused = err
		return v.show(scorePage(v, version, nil))
	}
	if err != nil {
		return err
	}
	return v.show(scorePage(v, version, &scores.Results[0]))
}

// faults says, by input, what kept an applicant from being scored.
func faults(err error) map[string]string {
	byInput := map[string]string{}
	if refused, ok := errors.AsType[*model.InputError](err); ok {
		for _, f := range refused.Faults {
			byInput[f.Field] = sentence("this " + f.Message)
		}
	}
	return byInput
}

func inputField(j int, in model.Input, seen model.Domain, fault string) field {
	f := field{name: inputName(j), label: in.Name, attributes: templ.Attributes{"autocomplete": "off", "aria-invalid": fmt.Sprint(fault != "")}}
	switch in.Type {
	case table.Text:
		if len(seen.Levels) > 0 { // a model keeps none of free text
			f.attributes["list"] = f.name + "-levels"
			f.hint = words.Count(len(seen.Levels), "known value")
		}
	case table.Date:
		f.kind = "date"
	default:
		f.kind, f.attributes["step"] = "number", "any"
	}
	if seen.Range != nil {
		f.hint = "Seen: " + statistic(seen.Range.Min) + " to " + statistic(seen.Range.Max)
	}
	f.hint = cmp.Or(fault, in.Past, f.hint)
	return f
}
