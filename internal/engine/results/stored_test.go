package results

import (
	"flag"
	"os"
	"reflect"
	"testing"

	"github.com/ballast-risk/ballast/internal/validation"
)

var update = flag.Bool("update", false, "write testdata/"+Packed+" again")

// Gob drops a field that it does not know, so a rename would lose part of every
// stored run without an error. The fixture has a generated value in every field.
func TestAStoredResultOpensWhole(t *testing.T) {
	const path = "testdata/" + Packed
	if *update {
		var full validation.Result
		eachValue(reflect.ValueOf(&full).Elem(), "Result", true, func(_ string, v reflect.Value) {
			switch v.Kind() {
			case reflect.String:
				v.SetString("x")
			case reflect.Bool:
				v.SetBool(true)
			default:
				v.Set(reflect.ValueOf(1).Convert(v.Type()))
			}
		})
		fitted := run(t, dated+"grid: {method: lasso, lambda: 0.01}", 2400, "a")
		full.Spec, full.Model = fitted.Spec, fitted.Model
		data, err := pack(&full)
		if err == nil {
			err = os.WriteFile(path, data, 0o666)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	stored, err := Unpack(data)
	if err != nil {
		t.Fatal(err)
	}
	eachValue(reflect.ValueOf(stored).Elem(), "Result", false, func(name string, v reflect.Value) {
		if v.IsZero() {
			t.Errorf("%s is empty. If it was renamed, stored results have lost it: keep its old name, or raise PackFormat. If it is new, run this test with -update.", name)
		}
	})
}

// eachValue visits what gob keeps of a result, down to plain values and empty
// containers. With grow, it first gives each container one element.
func eachValue(v reflect.Value, name string, grow bool, visit func(string, reflect.Value)) {
	switch kind := v.Kind(); {
	case name == "Result.Spec", name == "Result.Model", name == "Result.Fits.Trees":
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
