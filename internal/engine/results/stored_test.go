package results

import (
	"bytes"
	"encoding/gob"
	"flag"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/record"
)

var update = flag.Bool("update", false, "write testdata/schema.txt again")

// Gob drops a field that it does not know, so a rename would lose part of every stored run without an error.
func TestTheSchemaChangesOnlyOnPurpose(t *testing.T) {
	const path = "testdata/schema.txt"
	var schema strings.Builder
	eachValue(reflect.ValueOf(new(record.Result)).Elem(), "Result", true, func(name string, v reflect.Value) {
		fmt.Fprintln(&schema, name, v.Kind())
	})
	if *update {
		if err := os.WriteFile(path, []byte(schema.String()), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	listed, err := os.ReadFile(path)
	if err != nil || string(listed) != schema.String() {
		t.Errorf("the result's fields are not those of %s (%v). To add one, run this test with -update. "+
			"To rename or remove one that a release has stored, raise PackFormat and migrate the old format.", path, err)
	}
}

// Release 0.1.0 wrote the fixture, with 1, true or "x" in every field and one element in every list.
func TestAResultOfFormat1OpensWhole(t *testing.T) {
	data, err := os.ReadFile("testdata/result-format1.bin")
	if err != nil {
		t.Fatal(err)
	}
	var old packed1
	if err := gob.NewDecoder(bytes.NewReader(data[len(packMagic)+1:])).Decode(&old); err != nil {
		t.Fatal(err)
	}
	// A second fold and standard error, so that each is there to be migrated.
	o := &old.Result
	o.Fits[0][0].Fit.StandardErrors = []float64{1, 1}
	o.Folds = append(o.Folds, o.Folds[0])
	o.Fits = append(o.Fits, o.Fits[0])
	o.Stability.Variables[0].Effects = []float64{1, 1}
	migrated := o.migrate()

	filled := map[string]bool{}
	eachValue(reflect.ValueOf(&migrated).Elem(), "Result", false, func(name string, v reflect.Value) { filled[name] = !v.IsZero() })
	listed, err := os.ReadFile("testdata/result-format1.txt")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range strings.Fields(string(listed)) {
		if !filled[name] {
			t.Errorf("%s is empty, so released results have lost it", name)
		}
	}
}

// eachValue visits what gob keeps of a result, down to plain values and empty
// containers. With grow, it first gives each container one element.
func eachValue(v reflect.Value, name string, grow bool, visit func(string, reflect.Value)) {
	switch kind := v.Kind(); {
	case name == "Result.Spec", name == "Result.Model", name == "Result.Segments.Parts.Result":
	case kind == reflect.Struct:
		for i := range v.NumField() {
			if field := v.Type().Field(i); field.IsExported() {
				eachValue(v.Field(i), name+"."+field.Name, grow, visit)
			}
		}
	case kind == reflect.Pointer && (grow || !v.IsNil()):
		if grow {
			v.Set(reflect.New(v.Type().Elem()))
		}
		eachValue(v.Elem(), name, grow, visit)
	case kind == reflect.Slice && (grow || v.Len() > 0):
		if grow {
			v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		}
		eachValue(v.Index(0), name, grow, visit)
	default:
		visit(name, v)
	}
}
