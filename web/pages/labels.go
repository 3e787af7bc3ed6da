package pages

import (
	"fmt"

	"github.com/a-h/templ"

	"github.com/ballast-risk/ballast/internal/engine/usererr"
	"github.com/ballast-risk/ballast/internal/platform/datasets"
	"github.com/ballast-risk/ballast/internal/registry"
)

// The folded sections of the upload form.
const (
	columnsSection = "Month, id and renamed columns"
	readingSection = "How to read the file"
)

// The fields that refusals and notices refer to.
var (
	modeField = field{name: "mode", label: "The file holds", kind: "radio", options: []option{
		{datasets.Replace, "The whole dataset", "It replaces every row."},
		{datasets.Append, "New or restated months", "Each of its months is added, or replaces that month."},
		{datasets.Update, "Changes by id", "Its columns, such as outcomes, change the rows that have its ids."},
	}}
	asOfField = field{
		name: "as_of", label: "Outcomes observed in", attributes: monthField,
		hint: "The month of the extract. If blank, the latest month in it.",
	}
	confirmField = field{
		name: "confirm", label: "Confirmation code", attributes: templ.Attributes{"autocomplete": "off", "inputmode": "numeric"},
		hint: "Needed only for an unusual change, whose refusal gives the code.",
	}
	timeField = field{
		name: "time", label: "Month column", section: columnsSection,
		hint: "Needed to append. If blank, that of an experiment on this dataset.",
	}
	idField = field{
		name: "id", label: "Id column", section: columnsSection,
		hint: "Needed to change rows by id, and to find duplicates.",
	}
	renameField = field{
		name: "rename", label: "Renamed columns", section: columnsSection, example: "debt_ratio:dti",
		hint: "One to a line: the name in the file, a colon, and the name in the dataset. It is remembered.",
	}

	encodingField  = field{name: "encoding", label: "Encoding", section: readingSection, example: "utf-8, gbk, …"}
	delimiterField = field{name: "delimiter", label: "Delimiter", section: readingSection, example: "; | tab space"}
	decimalField   = field{name: "decimal", label: "Decimal mark", section: readingSection, options: []option{
		{text: "Detect"}, {value: ".", text: "Point: 3.5"}, {value: ",", text: "Comma: 3,5"},
	}}
	dateOrderField = field{name: "date_order", label: "Date order", section: readingSection, options: []option{
		{text: "Detect"}, {value: "dmy", text: "Day first"}, {value: "mdy", text: "Month first"}, {value: "ymd", text: "Year first"},
	}}
	sheetField     = field{name: "sheet", label: "Sheet", section: readingSection, example: "Detect"}
	headerRowField = field{
		name: "header_row", label: "Header row", section: readingSection, kind: "number", example: "0 for none",
		attributes: templ.Attributes{"min": "0"},
	}
	typesField = field{
		name: "types", label: "Types", section: readingSection, example: "postcode:text",
		hint: "One to a line: a column, a colon, and number, date or text.",
	}
	missingField = field{name: "missing", label: "Missing values", section: readingSection, example: "-999", hint: "One to a line."}

	commentField  = field{name: "comment", label: "Comment"}
	overrideField = field{name: "override", label: "Reason to override"}
	expiryField   = field{
		name: "expires", label: "Expires", kind: "date",
		hint: "At the start of that day in UTC, if sooner than the policy.",
	}
	newInputsField = field{
		name: "accept_new_inputs", label: "Accept new inputs", kind: "checkbox",
		hint: "Clients already send any field that this version adds.",
	}
	rolesField = field{name: "roles", label: "Roles", kind: "checkbox", options: roles}
	urlField   = field{name: "url", label: "URL", kind: "url", required: true, example: "https://"}
)

// settingFields finds a field by the API's name for its setting.
var settingFields = func() map[string]field {
	byName := map[string]field{"expires_at": expiryField}
	for _, f := range []field{
		modeField, asOfField, confirmField, timeField, idField, renameField,
		encodingField, delimiterField, decimalField, dateOrderField, sheetField, headerRowField, typesField, missingField,
		commentField, overrideField, newInputsField, rolesField, urlField,
	} {
		byName[f.name] = f
	}
	for _, group := range settingsOf(&registry.Policy{}) {
		for _, s := range group.settings {
			byName[group.prefix+s.key] = field{name: s.key, label: s.label}
		}
	}
	return byName
}()

// withLabels calls a message's settings what the form that was sent calls them, or else another.
// It says once which section holds them.
func withLabels(message string, sent map[string]field) string {
	mentioned := map[string]bool{}
	return usererr.NameSettings(message, func(s usererr.Setting) string {
		f, ok := sent[s.Name]
		if !ok || f.label == "" {
			f, ok = settingFields[s.Name]
		}
		if !ok {
			return ""
		}
		label := "“" + f.label + "”"
		if f.section != "" && !mentioned[f.section] {
			mentioned[f.section] = true
			label += " under “" + f.section + "”"
		}
		switch {
		case s.Value == "true" && f.kind == "checkbox":
			return label + " ticked"
		case s.Value == "true", s.Value == "":
			return label
		}
		return fmt.Sprintf("%s set to “%s”", label, f.textOf(s.Value))
	})
}

// textOf is what the field shows for a value.
func (f field) textOf(value string) string {
	for _, o := range f.options {
		if o.value == value {
			return o.text
		}
	}
	return value
}

// from returns the field with the value that it starts with.
func (f field) from(initial string) field {
	f.initial = initial
	return f
}

// hidden is a field that holds which of something a page showed, such as a revision. It is blank for none.
func hidden(name, label string, number int) field {
	return field{name: name, label: label, kind: "hidden", initial: either(number == 0, "", fmt.Sprint(number))}
}

func (f field) withHint(hint string) field {
	f.hint = hint
	return f
}
