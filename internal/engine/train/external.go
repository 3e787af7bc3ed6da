package train

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/formats"
	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/engine/notice"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/split"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

// blankEvents is the fewest bads, and goods, from which rows without a score get a rate of their own.
const blankEvents = 10

// External is a model that was built elsewhere, described on a plan's training rows.
type External struct {
	Model   *model.Model
	SHA256  string // of the model as it was given, whatever the data
	Notices notice.List
}

// Adopt makes the model of a spec's external entry. Its variables are screened for leaks as any others are.
func Adopt(ctx context.Context, s *spec.Spec, t *table.Table, plan *split.Plan) (x *External, err error) {
	x = &External{}
	var given *model.Model
	key := "external.column"
	if s.External.Table != "" {
		key = "external.table"
		given, err = x.readTable(ctx, s)
	} else {
		given, err = x.readScore(s, t, plan)
	}
	if err != nil {
		return nil, s.Errorf(key, "%v", err)
	}
	variables, err := variablesAmong(s, t, given)
	if err != nil {
		return nil, s.Errorf(key, "%v", err)
	}
	encoding := *s
	encoding.Features.Include = variables
	d, err := newData(s, &encoding, t, plan)
	if err != nil {
		return nil, err
	}
	for _, n := range d.Encoder.Notices {
		if slices.Contains([]string{features.CodeLeak, features.CodeStrong, features.CodeKnown}, n.Code) {
			n.Message = strings.Replace(n.Message, "features.include names it", "the external model has it", 1)
			x.Notices = append(x.Notices, n)
		}
	}
	x.Model = given.Adopt(s, d.Encoder, d.Y, d.W, plan.Final.Train)
	x.noteAbsentLevels(t)
	return x, ctx.Err()
}

// noteAbsentLevels tells of what is likely a misspelling, whose rows would get the points of another bin.
func (x *External) noteAbsentLevels(t *table.Table) {
	columns := t.ByName()
	for _, p := range x.Model.Predictors {
		held := slices.Sorted(slices.Values(columns[p.Name].Levels()))
		var absent []string
		for _, b := range p.Bins {
			for _, level := range b.Levels {
				if _, found := slices.BinarySearch(held, level); !found {
					absent = append(absent, level)
				}
			}
		}
		if absent != nil {
			x.Notices.Add(features.CodeAbsentLevel, p.Name, "No row has these levels that the table lists for %s: %s. Check their spelling and their case.",
				p.Name, features.LevelsLabel(absent))
		}
	}
}

func (x *External) readTable(ctx context.Context, s *spec.Spec) (*model.Model, error) {
	points, read, err := formats.Read(ctx, strings.NewReader(s.External.Table), model.PointsTableOptions(formats.Options{}))
	if err != nil {
		return nil, err
	}
	m, imported, err := model.FromPoints(points, model.Import{Name: s.Name, Outcome: s.Outcome.Name(), Scaling: s.Scorecard})
	if err != nil {
		return nil, err
	}
	// The data gives the mean that the table lacks.
	x.Notices = slices.DeleteFunc(slices.Concat(read, imported), func(n notice.Notice) bool { return n.Code == "no_mean" })
	x.SHA256 = m.PointsHash()
	return m, nil
}

func (x *External) readScore(s *spec.Spec, t *table.Table, plan *split.Plan) (*model.Model, error) {
	e := s.External
	if err := checkScores(e, t, plan); err != nil {
		return nil, err
	}
	c := t.ByName()[e.Variable()]
	blank := func(row int32) bool { return c.Missing(int(row)) }
	scored := slices.DeleteFunc(slices.Clone(plan.Final.Train), blank)
	if !table.Varies(c.Floats(), scored) {
		return nil, fmt.Errorf("%q is blank or constant in the development rows", e.Column)
	}
	scores := table.Gather(c.Floats(), scored)
	line := model.Line{Slope: 1}
	switch e.Scale {
	case spec.PointsScale:
		line = model.PointsLine(s.Scorecard)
	case spec.FittedScale:
		line.Slope, line.Intercept = metrics.Calibration(table.Gather(plan.Y, scored), table.Gather(plan.W, scored), scores)
		if !metrics.Finite(line.Slope+line.Intercept) || line.Slope == 0 {
			return nil, fmt.Errorf("no line can be fitted from %q to the outcome; if it parts bads from goods fully, it is a leak", e.Column)
		}
		x.Notices.Add("external", e.Column, "The log odds of a bad outcome were fitted to the development rows, as %s plus %s times %s.",
			words.Digits(line.Intercept, 4), words.Digits(line.Slope, 4), e.Column)
	}
	line.Blank = line.Intercept + max(line.Slope*floats.Min(scores), line.Slope*floats.Max(scores))
	source := "that of the riskiest score in development, since too few such rows tell their own"
	unscored := slices.DeleteFunc(slices.Clone(plan.Final.Train), func(row int32) bool { return !blank(row) })
	if metrics.Events(len(unscored), plan.Bads(unscored)) >= blankEvents {
		line.Blank = metrics.Logit(stat.Mean(table.Gather(plan.Y, unscored), table.Gather(plan.W, unscored)))
		source = "the bad rate of such rows in development"
	}
	x.Notices.Add("external", e.Column, "A row with no %s gets a prediction of %s, which is %s.", e.Column, words.Rate(metrics.Logistic(line.Blank)), source)
	x.SHA256 = fmt.Sprintf("%x", sha256.Sum256(fmt.Appendln(nil, e.Column, e.Scale, model.PointsLine(s.Scorecard))))
	return model.FromLine(s, e.Variable(), line), nil
}

func checkScores(e spec.External, t *table.Table, plan *split.Plan) error {
	c, err := t.Column(e.Column)
	if err != nil {
		return err
	}
	if c.Type != table.Number {
		return fmt.Errorf("%q holds %s values, and a score must be a number; for grades, write a points table with a bin for each", e.Column, c.Type)
	}
	for _, row := range plan.Included {
		x := c.Float(int(row))
		if e.Scale == spec.ProbabilityScale && (x < 0 || x > 1) || math.Abs(x) > 1e9 {
			return fmt.Errorf("%q holds %s, which does not suit `scale: %s`; list a code for no score in read.missing, or derive a column in the right unit",
				e.Column, table.FormatNumber(x), e.Scale)
		}
	}
	return nil
}

// variablesAmong names a model's variables, each of which must be a column that a fit could have used.
func variablesAmong(s *spec.Spec, t *table.Table, m *model.Model) (names []string, err error) {
	for _, p := range m.Predictors {
		c, err := t.Column(p.Name)
		switch {
		case err != nil:
			return nil, err
		case c.Type != p.Type:
			return nil, fmt.Errorf("its bins for %q take %s values, and the column holds %s values; give it that type in read.types, or mend the bins",
				p.Name, p.Type, c.Type)
		}
		names = append(names, p.Name)
	}
	if names == nil {
		return nil, errors.New("the table has only a base; add its variables")
	}
	named := *s
	named.Features.Include = append([]string{"*"}, names...)
	allowed, err := named.Predictors(t)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		if !slices.Contains(allowed, name) {
			return nil, fmt.Errorf("%q cannot be a predictor, since the spec gives it another role, such as the outcome or an audit column", name)
		}
	}
	return names, nil
}
