package parallel

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"sync"
	"time"
)

// Board is where the processes of a Team meet. A method that fails calls Abort.
type Board interface {
	// Claim reports whether no other process has taken on an item.
	Claim(stage string, item int) bool
	Post(stage string, item int, result []byte)
	// Fetch returns nil until the item's result has been posted.
	Fetch(stage string, item int) []byte
}

// Team is one process's part in work that several carry out together. Each may join late or stop at any time,
// but makes the same calls of Share, with those of one name in the same order. A nil Team works alone.
type Team struct {
	Board Board
	// Patience is how long Share waits for the items of others, before it does them itself.
	Patience time.Duration

	mu    sync.Mutex
	calls map[string]int // by name
}

// stage names a call of Share as the other processes do.
func (t *Team) stage(name string) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.calls == nil {
		t.calls = map[string]int{}
	}
	t.calls[name]++
	return fmt.Sprint(name, " ", t.calls[name])
}

const pollEvery = 3 * time.Millisecond

// Share returns f(0) to f(n-1), of which other processes may compute any. So f must have
// no effect but its result, which gob must be able to carry. Loop is For or InTurn.
func Share[T any](t *Team, name string, loop func(n int, f func(i int)), n int, f func(i int) T) []T {
	results := make([]T, n)
	if t == nil {
		loop(n, func(i int) { results[i] = f(i) })
		return results
	}
	stage := t.stage(name)
	done := make([]bool, n)
	do := func(i int) {
		results[i], done[i] = f(i), true
		t.Board.Post(stage, i, encode(&results[i]))
	}
	loop(n, func(i int) {
		if t.Board.Claim(stage, i) {
			do(i)
		}
	})
	deadline := time.Now().Add(t.Patience)
	loop(n, func(i int) {
		for !done[i] {
			switch data := t.Board.Fetch(stage, i); {
			case data != nil:
				decode(data, &results[i])
				done[i] = true
			case time.Now().After(deadline):
				do(i)
			default:
				time.Sleep(pollEvery)
			}
		}
	})
	return results
}

// InTurn is For on one core, for items that take much memory or use every core themselves.
func InTurn(n int, f func(i int)) {
	for i := range n {
		f(i)
	}
}

func encode(result any) []byte {
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(result); err != nil {
		Abort(fmt.Errorf("writing a result for other runners: %w", err))
	}
	return data.Bytes()
}

func decode(data []byte, result any) {
	if err := gob.NewDecoder(bytes.NewReader(data)).Decode(result); err != nil {
		Abort(fmt.Errorf("reading another runner's result: %w", err))
	}
}
