package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/ballast-risk/ballast/internal/engine/formats"
	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/engine/spec"
)

type importCmd struct {
	Table string `arg:"" help:"A points table with the columns variable, bin and points, as CSV or xlsx."`

	Points *float64 `group:"The scaling, which turns a score into a prediction" placeholder:"600" help:"The score at --odds."`
	Odds   *float64 `group:"The scaling, which turns a score into a prediction" placeholder:"50" help:"Goods to one bad, at that score."`
	PDO    *float64 `group:"The scaling, which turns a score into a prediction" placeholder:"20" help:"The points that double the odds."`

	Name    string   `default:"imported" help:"The model's name."`
	Outcome string   `default:"bad" help:"The name of what it predicts."`
	ID      string   `placeholder:"COLUMN" help:"The column that names a row, which scoring gives back."`
	Missing []string `placeholder:"VALUE" sep:"none" help:"A value of the inputs that means a blank. Repeatable."`

	Spec bool `help:"Print, in place of model.json, the keys with which a spec tests the table and a server registers it."`

	Read layoutFlags `embed:""`
}

func (c *importCmd) Run(ctx context.Context) error {
	if c.Spec && (c.ID != "" || c.Missing != nil) {
		return errors.New("with --spec, give the id as columns.id and the blanks as read.missing, in the spec itself")
	}
	points, notes, err := formats.ReadFile(ctx, c.Table, model.PointsTableOptions(c.Read.over(formats.Options{})))
	if err != nil {
		return err
	}
	scaling := spec.DefaultScorecard()
	for setting, flag := range map[*float64]*float64{&scaling.Points: c.Points, &scaling.Odds: c.Odds, &scaling.PDO: c.PDO} {
		if flag != nil {
			*setting = *flag
		}
	}
	m, more, err := model.FromPoints(points, model.Import{Name: c.Name, Outcome: c.Outcome, ID: c.ID, Scaling: scaling, Missing: c.Missing})
	if err != nil {
		return err
	}
	for _, n := range append(notes, more...) {
		printNotice(n.Code, n.String())
	}
	if c.Points == nil || c.Odds == nil || c.PDO == nil {
		printNotice("scaling", fmt.Sprintf("Predictions and grades take %v points for odds of %v to 1, doubled every %v. "+
			"If the scorecard has another scaling, give --points, --odds and --pdo.", scaling.Points, scaling.Odds, scaling.PDO))
	}
	if c.Spec {
		return printAsSpec(m)
	}
	_, err = os.Stdout.Write(m.JSON())
	return err
}

// printAsSpec writes an imported model's table and scaling as YAML.
func printAsSpec(m *model.Model) error {
	var points strings.Builder
	if err := m.Export(&points, "scorecard"); err != nil {
		return err
	}
	out := yaml.NewEncoder(os.Stdout)
	out.SetIndent(2)
	return errors.Join(out.Encode(map[string]any{
		"external":  map[string]string{"table": points.String()},
		"scorecard": map[string]float64{"points": m.Scorecard.Points, "odds": m.Scorecard.Odds, "pdo": m.Scorecard.PDO},
	}), out.Close())
}
