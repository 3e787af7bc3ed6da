package datasets

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ballast-risk/ballast/internal/engine/nearest"
	"github.com/ballast-risk/ballast/internal/engine/notice"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/usererr"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
)

// renames maps a file's names for columns to the dataset's.
type renames map[string]string

// findRenames reads entries of FILE_NAME:DATASET_NAME, and adds the names that the dataset remembers from earlier uploads.
func findRenames(entries []string, file *table.Table, old []Column) (renames, error) {
	found, inFile, inDataset := renames{}, file.ByName(), positions(old)
	for _, entry := range entries {
		from, to := splitRename(entry, inFile)
		_, known := inDataset[to]
		switch {
		case from == "" || to == "":
			return nil, refusal.Setting("rename",
				"%.200q in `rename` must be a column of the file, a colon, and the dataset's name for that column", entry)
		case old != nil && !known:
			return nil, refusal.Setting("rename", "`rename`: the dataset has no column %q; did you mean %q?", to, nearest.Name(to, namesOf(old)))
		}
		found[from] = to
	}
	named := slices.Collect(maps.Values(found))
	for _, c := range old {
		at := slices.IndexFunc(c.Aliases, func(alias string) bool { return inFile[alias] != nil && found[alias] == "" })
		if at >= 0 && inFile[c.Name] == nil && !slices.Contains(named, c.Name) {
			found[c.Aliases[at]] = c.Name
		}
	}
	return found, nil
}

// splitRename cuts at the colon that ends a name in the file, since names may hold colons.
func splitRename(entry string, inFile map[string]*table.Column) (from, to string) {
	for i, r := range entry {
		if from := strings.TrimSpace(entry[:i]); r == ':' && inFile[from] != nil {
			return from, strings.TrimSpace(entry[i+1:])
		}
	}
	return "", ""
}

func (r renames) of(name string) string { return cmp.Or(r[name], name) }

// rename gives the dataset's names to the file's columns, and to all that refers to them.
func (d *draft) rename() (err error) {
	d.renames, err = findRenames(d.upload.Rename, d.file, d.previous.Columns)
	if err != nil {
		return err
	}
	for _, c := range d.file.Columns {
		c.Name = d.renames.of(c.Name)
	}
	if _, err := table.New(d.file.Columns...); err != nil {
		return refusal.Setting("rename", "after `rename`, %w", err)
	}
	for i, n := range d.next.Notices {
		d.next.Notices[i] = notice.Notice{Code: n.Code, Column: d.renames.of(n.Column), Message: n.Message}
	}
	types := map[string]table.Type{}
	for name, t := range d.upload.Read.Types {
		types[d.renames.of(name)] = t
	}
	d.upload.Read.Types = types
	d.upload.Time = d.renames.of(d.upload.Time)
	d.upload.ID = d.renames.of(d.upload.ID)
	return nil
}

// rememberRenames keeps the file's names as aliases. Where the dataset has a column of each name,
// because a rename was once confirmed as a new column, the two become one.
func (d *draft) rememberRenames() {
	inFile := d.file.ByName()
	for j, c := range d.next.Columns { // a name that is now a column of its own is no longer an alias
		d.next.Columns[j].Aliases = slices.DeleteFunc(slices.Clone(c.Aliases), func(alias string) bool { return inFile[alias] != nil })
	}
	for _, from := range slices.Sorted(maps.Keys(d.renames)) {
		to := d.renames[from]
		if inFile[from] != nil { // two columns have traded names, which is not to be done unasked next time
			continue
		}
		c := &d.next.Columns[positions(d.next.Columns)[to]]
		if slices.Contains(c.Aliases, from) {
			continue
		}
		c.Aliases = append(slices.Clip(c.Aliases), from)
		d.changed = true
		d.note("renamed", to, "It is %q in the file. Later files may use either name.", from)
		if _, both := d.previousAt[from]; both {
			d.reshaped[to] = true
			d.next.Columns = slices.DeleteFunc(d.next.Columns, func(c Column) bool { return c.Name == from })
			d.unusual = append(d.unusual, changef(
				"column %q would be removed, and would fill %q in the months in which that is blank", from, to))
		}
	}
}

// renameAdvice offers the mapping of a new column to the absent one that it most likely is.
func renameAdvice(added Column, absent []Column) string {
	alike := slices.DeleteFunc(slices.Clone(absent), func(c Column) bool { return c.Type != added.Type && !c.Blank && !added.Blank })
	const mostCompared = 100
	if len(alike) == 0 || len(alike) > mostCompared {
		return ""
	}
	old := nearest.Name(added.Name, namesOf(alike))
	return fmt.Sprintf("if it is %q under another name, do not confirm, but send the file with %s",
		old, usererr.Setting{Name: "rename", Value: added.Name + ":" + old})
}

// namesInFile returns the other names that a file may have for a column.
func (c Column) namesInFile(entries []string) []string {
	names := slices.Clone(c.Aliases)
	for _, entry := range entries {
		if from, ok := strings.CutSuffix(entry, ":"+c.Name); ok {
			names = append(names, from)
		}
	}
	return names
}
