// Package page cuts lists into pages by cursor. A list is ordered by a unique
// key, so rows added between requests are neither repeated nor skipped.
package page

import (
	"encoding/base64"
	"encoding/json"
	"math"

	"github.com/ballast-risk/ballast/internal/platform/refusal"
)

const defaultLimit, maxLimit = 50, 500

// Request asks for one page. The zero value asks for the first.
type Request struct {
	Cursor string `query:"cursor" doc:"The next of the page before."`
	Limit  int    `query:"limit" minimum:"1" maximum:"500" default:"50"`
}

// Of is one page of a list.
type Of[T any] struct {
	Items []T     `json:"items" nullable:"false"`
	Next  *string `json:"next" doc:"The cursor of the next page; null on the last."`
}

// ByName pages a list in order of name. fetch returns up to size rows after a
// name, and item gives a row's item and name.
func ByName[Row, T any](r Request, fetch func(after string, size int) ([]Row, error), item func(Row) (T, string)) (Of[T], error) {
	return ByKey(r, "", fetch, item)
}

// Newest pages a list in falling order of number, as ByName does by name.
func Newest[Row, T any](r Request, fetch func(before int64, size int) ([]Row, error), item func(Row) (T, int64)) (Of[T], error) {
	return ByKey(r, math.MaxInt64, fetch, item)
}

// ByKey pages a list by any key that JSON can hold, from one that comes before the first.
func ByKey[Key, Row, T any](r Request, key Key, fetch func(Key, int) ([]Row, error), item func(Row) (T, Key)) (Of[T], error) {
	if r.Cursor != "" {
		text, err := base64.RawURLEncoding.DecodeString(r.Cursor)
		if err != nil || json.Unmarshal(text, &key) != nil {
			return Of[T]{}, refusal.Invalid.Errorf("the cursor is not one of this list: pass the next of the page before, or none for the first")
		}
	}
	limit := min(r.Limit, maxLimit)
	if limit <= 0 {
		limit = defaultLimit
	}
	rows, err := fetch(key, limit+1)
	if err != nil {
		return Of[T]{}, err
	}
	page := Of[T]{Items: make([]T, min(len(rows), limit))}
	for i := range page.Items {
		page.Items[i], key = item(rows[i])
	}
	if len(rows) > limit {
		text, _ := json.Marshal(key) // plain values
		page.Next = new(base64.RawURLEncoding.EncodeToString(text))
	}
	return page, nil
}

// All follows a list through every page.
func All[T any](fetch func(Request) (Of[T], error)) (all []T, err error) {
	for next := new(string); next != nil; {
		found, err := fetch(Request{Cursor: *next, Limit: maxLimit})
		if err != nil {
			return nil, err
		}
		all = append(all, found.Items...)
		next = found.Next
	}
	return all, nil
}

// Convert makes an item of each of a query's rows, up to the first error.
func Convert[Row, T any](rows []Row, err error, item func(Row) (T, error)) ([]T, error) {
	items := make([]T, len(rows))
	for i := 0; i < len(rows) && err == nil; i++ {
		items[i], err = item(rows[i])
	}
	return items, err
}
