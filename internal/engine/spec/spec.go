// Package spec parses and checks the description of an experiment: its data,
// outcome, features, validation, grid and schedule.
package spec

import (
	"fmt"
	"regexp"

	"github.com/ballast-risk/ballast/internal/engine/reading"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// Spec is an experiment with its defaults filled in. Its JSON parses again to
// the same experiment.
type Spec struct {
	Name       string            `json:"name"`
	Dataset    string            `json:"dataset,omitempty"`
	Read       reading.Options   `json:"read,omitzero"`
	Derive     map[string]string `json:"derive,omitempty"`
	Rows       Rows              `json:"rows,omitzero"`
	Outcome    Outcome           `json:"outcome"`
	Columns    Columns           `json:"columns,omitzero"`
	Incumbent  Incumbent         `json:"incumbent,omitzero"`
	External   External          `json:"external,omitzero"`
	Segments   Segments          `json:"segments,omitzero"`
	Features   Features          `json:"features"`
	Validation Validation        `json:"validation"`
	Grid       Grid              `json:"grid,omitempty"`
	Select     Select            `json:"select"`
	Calibrate  Calibrate         `json:"calibrate,omitzero"`
	Scorecard  Scorecard         `json:"scorecard,omitzero"`
	Update     Update            `json:"update,omitzero"`
	Schedule   *Schedule         `json:"schedule,omitempty"`

	lines map[string]int // where each key that the text gives stands
}

// Rows is the population: months From to To, both included, and rows whose
// value in each Where column is one of those listed, and for which Filter is true.
type Rows struct {
	From   table.Month         `json:"from,omitempty"`
	To     table.Month         `json:"to,omitempty"`
	Where  map[string][]string `json:"where,omitempty"`
	Filter string              `json:"filter,omitempty"`
}

// Columns names the columns that have a role, and so are not predictors.
type Columns struct {
	Time   string `json:"time,omitempty"`
	ID     string `json:"id,omitempty"`
	Entity string `json:"entity,omitempty"`
	Region string `json:"region,omitempty"`
	Weight string `json:"weight,omitempty"`
	Sample string `json:"sample,omitempty"`
	// Exposure is the money in the cut-off tables.
	Exposure string   `json:"exposure,omitempty"`
	Audit    []string `json:"audit,omitempty"`
}

// Parse reads a spec in YAML or JSON, fills in its defaults and checks all
// that can be checked without the data. A refusal is an *Error.
func Parse(data []byte) (*Spec, error) {
	root, err := parseTree(data)
	if err != nil {
		return nil, err
	}
	s := &Spec{
		Features:   defaultFeatures(),
		Scorecard:  DefaultScorecard(),
		Validation: Validation{Seed: 1},
		lines:      map[string]int{},
	}
	d := decoder{lines: s.lines}
	if err := d.decode(s, root, ""); err != nil {
		return nil, err
	}
	c := &checker{Spec: s}
	c.names()
	c.noError("read", s.Read.Check())
	c.outcome()
	c.rows()
	c.external()
	c.incumbent()
	c.exposure()
	c.columns()
	c.features()
	c.derive()
	c.grid()
	c.validation()
	c.selection()
	c.calibrate()
	c.treesInGrid()
	c.segments()
	c.scorecard()
	c.update()
	c.schedule()
	if c.err != nil {
		return nil, c.err
	}
	return s, nil
}

var namePattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,62}$`)

// CheckName refuses a name that could not stand as it is in a URL or a path.
func CheckName(name string) error {
	if !namePattern.MatchString(name) {
		return fmt.Errorf(
			"%.80q is not a valid name; "+
				"use up to 63 letters, digits, dots, dashes and underscores, starting with a letter or digit", name)
	}
	return nil
}

func (c *checker) names() {
	c.require(c.Name != "", "name", "is required; it also names the model, as in `name: consumer-pd`")
	c.noError("name", CheckName(c.Name))
	if c.Dataset != "" {
		c.noError("dataset", CheckName(c.Dataset))
	}
}

func (c *checker) rows() {
	r := c.Rows
	c.needTime("rows.from", "rows.to")
	c.require(r.To == 0 || r.From <= r.To, "rows.to", "%s is before rows.from, %s", r.To, r.From)
	for _, column := range sortedKeys(r.Where) {
		c.require(len(r.Where[column]) > 0, "rows.where."+column, "lists no value, so no row would be kept")
	}
}

// needTime refuses keys that mean nothing in undated data.
func (c *checker) needTime(keys ...string) {
	if c.Columns.Time == "" {
		c.forbid("needs a time column; name one in columns.time", keys...)
	}
}
