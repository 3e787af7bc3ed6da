package sqltext

import (
	"fmt"
	"regexp"
	"strings"
)

// Query is one SELECT that is built from named values. Each value is computed once, in
// the first step after those of the values that it uses, and carried only as far as it is needed.
type Query struct {
	*Dialect
	table  string
	values []*value
	byName map[string]*value
	bySQL  map[string]*value
}

type value struct {
	name, sql string
	step      int // from 1
	uses      []*value
}

// Output is a column of a query's result.
type Output struct{ Name, SQL string }

var (
	tableName = regexp.MustCompile(`^[\pL_][\pL\p{Nd}_]*$`)
	// valueName finds the values that SQL uses. A literal that looks like one only makes it wait a step longer.
	valueName = regexp.MustCompile(`\bv[0-9]+_[a-z0-9_]*`)
	notInName = regexp.MustCompile(`[^a-z0-9]+`)
)

// NewQuery starts a query of a table, whose name may have a schema and a catalogue before it, with dots.
// Plain parts are left as they are, for the database to read by its own rules of case. Others are quoted.
func NewQuery(d *Dialect, table string) (*Query, error) {
	const longest = 400
	parts := strings.Split(table, ".")
	for i, part := range parts {
		if part == "" || len(table) > longest || strings.ContainsFunc(part, func(r rune) bool { return r < ' ' }) {
			return nil, fmt.Errorf("%.80q is not a table's name; write it as loans or risk.loans", table)
		}
		if !tableName.MatchString(part) {
			parts[i] = d.Quote(part)
		}
	}
	return &Query{Dialect: d, table: strings.Join(parts, "."), byName: map[string]*value{}, bySQL: map[string]*value{}}, nil
}

// Column refers to a column of the table. Only SQL that is given to Read may use it.
func (q *Query) Column(name string) string { return "a." + q.Quote(name) }

// Read names a value that is computed from the table's columns, and returns that name. The hint becomes part of it.
func (q *Query) Read(hint, sql string) string { return q.add(hint, sql, nil) }

// Define names a value that is computed from other values. Equal SQL gets one name.
func (q *Query) Define(hint, sql string) string {
	if q.byName[sql] != nil {
		return sql
	}
	return q.add(hint, sql, q.usedBy(sql))
}

func (q *Query) add(hint, sql string, uses []*value) string {
	const longestHint = 30
	if v := q.bySQL[sql]; v != nil {
		return v.name
	}
	hint = strings.Trim(notInName.ReplaceAllString(strings.ToLower(hint), "_"), "_")
	v := &value{name: fmt.Sprintf("v%d_%.*s", len(q.values)+1, longestHint, hint), sql: sql, step: 1, uses: uses}
	for _, used := range uses {
		v.step = max(v.step, used.step+1)
	}
	q.values = append(q.values, v)
	q.byName[v.name] = v
	q.bySQL[sql] = v
	return v.name
}

func (q *Query) usedBy(sql string) (uses []*value) {
	for _, name := range valueName.FindAllString(sql, -1) {
		if v := q.byName[name]; v != nil {
			uses = append(uses, v)
		}
	}
	return uses
}

// Select writes the query, with a row for each of the table's.
func (q *Query) Select(outputs []Output) string {
	var results []string
	var needed []*value
	steps := 1
	for _, o := range outputs {
		results = append(results, o.SQL+" AS "+q.Quote(o.Name))
		for _, v := range q.usedBy(o.SQL) {
			needed = append(needed, v)
			steps = max(steps, v.step)
		}
	}
	lastStep := map[*value]int{} // the last that must hold a value
	for _, v := range needed {
		lastStep[v] = steps
	}
	for i := len(q.values) - 1; i >= 0; i-- {
		if v := q.values[i]; lastStep[v] > 0 {
			for _, used := range v.uses {
				lastStep[used] = max(lastStep[used], v.step-1)
			}
		}
	}
	var with []string
	from := q.table + " AS a"
	for step := 1; step <= steps; step++ {
		name := fmt.Sprint("ballast_step_", step)
		with = append(with, fmt.Sprintf("%s AS (SELECT%s\n  %s\nFROM %s%s)", name, q.fenceBefore, q.columnsOf(step, lastStep), from, q.fenceAfter))
		from = name
	}
	withClause := "WITH " + strings.Join(with, ",\n") + "\n"
	selectClause := "SELECT\n  " + strings.Join(results, ",\n  ") + "\nFROM "
	if q.withComesFirst {
		return withClause + selectClause + from + "\n"
	}
	// Inside, the steps leave room for a WITH of the caller's own.
	return selectClause + "(" + withClause + "SELECT * FROM " + from + ") AS scored\n"
}

// columnsOf lists the values that a step carries on, and then those that it computes.
func (q *Query) columnsOf(step int, lastStep map[*value]int) string {
	var carried, lines []string
	for _, v := range q.values {
		switch {
		case v.step > step || lastStep[v] < step:
		case v.step < step:
			carried = append(carried, v.name)
		default:
			lines = append(lines, v.sql+" AS "+v.name)
		}
	}
	if carried != nil {
		lines = append([]string{strings.Join(carried, ", ")}, lines...)
	}
	if lines == nil {
		return "1 AS one"
	}
	return strings.Join(lines, ",\n  ")
}
