package model

import (
	"encoding/json"
	"math"
	"reflect"
	"strconv"
	"time"

	"github.com/ballast-risk/ballast/internal/engine/table"
)

// jsonValue gives a Go program's field the form that it would have had in a request. It takes numbers, strings and
// booleans of any type, times, and pointers to those. A nil pointer and NaN are blanks.
// Anything else is returned as it is, and so is refused.
func jsonValue(field any) any {
	switch x := field.(type) {
	case float64:
		if math.IsNaN(x) {
			return nil
		}
		return field
	case nil, string, json.Number, bool:
		return field
	case int:
		if int64(x) > -1<<53 && int64(x) < 1<<53 { // numberOf reads it exactly
			return field
		}
	case time.Time:
		return x.Format(time.DateOnly)
	}
	return reflectedValue(field)
}

func reflectedValue(field any) any {
	v := reflect.ValueOf(field)
	switch {
	case v.Kind() == reflect.Pointer && v.IsNil():
		return nil
	case v.Kind() == reflect.Pointer:
		return jsonValue(v.Elem().Interface())
	case v.Kind() == reflect.String:
		return v.String()
	case v.Kind() == reflect.Bool:
		return v.Bool()
	case v.Kind() == reflect.Float32:
		return jsonValue(table.FromFloat32(float32(v.Float())))
	case v.CanFloat():
		return jsonValue(v.Float())
	case v.CanInt():
		return json.Number(strconv.FormatInt(v.Int(), 10))
	case v.CanUint():
		return json.Number(strconv.FormatUint(v.Uint(), 10))
	}
	return field
}
