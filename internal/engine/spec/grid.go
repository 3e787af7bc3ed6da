package spec

import (
	"fmt"
	"reflect"
	"slices"

	"go.yaml.in/yaml/v3"
)

// MaxCandidates is the most candidates that a grid may hold.
const MaxCandidates = 5000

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
	if !c.given("grid") {
		c.Grid = Grid{{Method: Lasso}, {Method: Ridge}, {Method: ElasticNet}}
	}
	c.require(len(c.Grid) > 0, "grid", "lists no method; leave it out to try lasso, ridge and elastic_net")
	for i := range c.Grid {
		c.entry(&c.Grid[i])
	}
	total := c.Grid.Candidates()
	c.require(total <= MaxCandidates, "grid", "has %d candidates, and the limit is %d; try fewer values of alpha or lambda", total, MaxCandidates)
}

// grid reads the entries, making one for each combination wherever a setting
// that holds one value is given a list.
func (d *decoder) grid(g *Grid, n *yaml.Node, key string) error {
	for i, item := range items(n) {
		if err := d.entries(g, resolve(item), fmt.Sprintf("%s[%d]", key, i)); err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) entries(g *Grid, n *yaml.Node, key string) error {
	if len(*g) == MaxCandidates {
		return refusal(n, key, "the grid passes the limit of %d candidates; try fewer combinations", MaxCandidates)
	}
	at := firstList(n)
	if at < 0 {
		*g = append(*g, Entry{key: key})
		return d.into(&(*g)[len(*g)-1], n, key)
	}
	for _, value := range resolve(n.Content[at]).Content {
		one := *n
		one.Content = slices.Clone(n.Content)
		one.Content[at] = value
		if err := d.entries(g, &one, key); err != nil {
			return err
		}
	}
	return nil
}

// firstList finds a list of plain values given for a single-valued setting, or
// returns -1. What is malformed is left for the decoder to refuse.
func firstList(n *yaml.Node) int {
	if n.Kind != yaml.MappingNode || len(n.Content) > 2*len(entryFields) {
		return -1
	}
	nested := func(n *yaml.Node) bool { return resolve(n).Kind != yaml.ScalarNode }
	for i := 1; i < len(n.Content); i += 2 {
		field, known := entryFields[n.Content[i-1].Value]
		value := resolve(n.Content[i])
		if known && field.Type.Kind() != reflect.Slice && field.Type.Kind() != reflect.Struct &&
			value.Kind == yaml.SequenceNode && len(value.Content) > 0 && !slices.ContainsFunc(value.Content, nested) {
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
		of := func(e Entry) reflect.Value { return reflect.ValueOf(e).FieldByIndex(entryFields[key].Index) }
		own := of(g[i])
		differs := func(e Entry) bool {
			// A solver's own settings tell apart only the entries of that solver.
			peer := e.Method == g[i].Method && (e.Solver == g[i].Solver || !slices.Contains(solverKeys(g[i].Solver), key))
			return peer && !reflect.DeepEqual(of(e).Interface(), own.Interface())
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
