package spec

import (
	"fmt"
	"reflect"
	"slices"

	"go.yaml.in/yaml/v3"
)

// MaxCandidates is the most candidates that a grid may hold.
const MaxCandidates = 5000

// StepsAlpha is the default mix of penalties on the points of steps. Its ridge helps thin and drifting books.
const StepsAlpha = 0.05

// Grid lists the methods to compare.
type Grid []Entry

var (
	entryFields = fieldsOf(reflect.TypeFor[Entry]())
	entryKeys   = sortedKeys(entryFields)
)

// Candidates counts the models that the grid stands for.
func (g Grid) Candidates() int {
	total := 0
	for _, e := range g {
		total += max(1, len(e.Alpha)*max(1, e.Lambda.Count+len(e.Lambda.Values)))
	}
	return total
}

func (c *checker) grid() {
	if c.External.Given() {
		return
	}
	if !c.given("grid") {
		c.Grid = Grid{{Method: Lasso}, {Method: Ridge}, {Method: ElasticNet}}
		if c.Features.Encoding == Steps {
			c.Grid = Grid{{Method: Lasso}}
		}
		if c.Features.Encoding == Steps && c.Outcome.LogOdds() {
			c.Grid = Grid{{Method: ElasticNet, Alpha: []float64{StepsAlpha}}}
		}
	}
	c.require(len(c.Grid) > 0, "grid", "lists no method; leave it out to try lasso, ridge and elastic_net")
	for i := range c.Grid {
		c.entry(&c.Grid[i])
	}
	total := c.Grid.Candidates()
	c.require(total <= MaxCandidates, "grid", "has %d candidates, and the limit is %d; try fewer values of alpha or lambda",
		total, MaxCandidates)
}

// grid reads the entries, making one for each combination wherever a setting
// that holds one value is given a list.
func (d *decoder) grid(g *Grid, n *yaml.Node, key string) error {
	for i, item := range asList(n) {
		if err := d.entries(g, resolveAlias(item), fmt.Sprintf("%s[%d]", key, i)); err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) entries(g *Grid, n *yaml.Node, key string) error {
	if len(*g) == MaxCandidates {
		return errorAt(n, key, "the grid passes the limit of %d candidates; try fewer combinations", MaxCandidates)
	}
	at := firstListedSetting(n)
	if at < 0 {
		*g = append(*g, Entry{key: key})
		return d.decode(&(*g)[len(*g)-1], n, key)
	}
	for _, value := range resolveAlias(n.Content[at]).Content {
		combination := *n
		combination.Content = slices.Clone(n.Content)
		combination.Content[at] = value
		if err := d.entries(g, &combination, key); err != nil {
			return err
		}
	}
	return nil
}

// firstListedSetting finds a list of plain values given for a single-valued setting, or
// returns -1. What is malformed is left for the decoder to refuse.
func firstListedSetting(n *yaml.Node) int {
	if n.Kind != yaml.MappingNode || len(n.Content) > 2*len(entryFields) {
		return -1
	}
	nested := func(n *yaml.Node) bool { return resolveAlias(n).Kind != yaml.ScalarNode }
	for i := 1; i < len(n.Content); i += 2 {
		field, known := entryFields[n.Content[i-1].Value]
		value := resolveAlias(n.Content[i])
		takesOneValue := known && field.Type.Kind() != reflect.Slice && field.Type.Kind() != reflect.Struct
		isList := value.Kind == yaml.SequenceNode && len(value.Content) > 0
		if takesOneValue && isList && !slices.ContainsFunc(value.Content, nested) {
			return i
		}
	}
	return -1
}

// Distinguish lists the settings of entry i that are not the same in all
// entries of its method, but for alpha and lambda.
func (g Grid) Distinguish(i int) (settings []string) {
	if i >= len(g) {
		return nil
	}
	for _, key := range entryKeys {
		valueOf := func(e Entry) reflect.Value { return reflect.ValueOf(e).FieldByIndex(entryFields[key].Index) }
		own := valueOf(g[i])
		differs := func(e Entry) bool {
			// A solver's own settings tell apart only the entries of that solver.
			peer := e.Method == g[i].Method && (e.Solver == g[i].Solver || !slices.Contains(solverKeys(g[i].Solver), key))
			return peer && !reflect.DeepEqual(valueOf(e).Interface(), own.Interface())
		}
		if key == "alpha" || key == "lambda" || own.IsZero() || !slices.ContainsFunc(g, differs) {
			continue
		}
		if own.Kind() != reflect.Bool {
			key += fmt.Sprint(" ", reflect.Indirect(own))
		}
		settings = append(settings, key)
	}
	return settings
}
