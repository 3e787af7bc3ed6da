package solver

import (
	"fmt"
	"os"
	"strconv"
	"strings"
)

var tunes = func() map[string]float64 {
	m := map[string]float64{}
	for _, e := range os.Environ() {
		if k, v, _ := strings.Cut(e, "="); strings.HasPrefix(k, "T_") {
			m[k[2:]], _ = strconv.ParseFloat(v, 64)
		}
	}
	return m
}()

func tune(k string, v float64) float64 {
	if x, ok := tunes[k]; ok {
		return x
	}
	return v
}

var counts = map[string]int{}

func count(k string, n int) {
	if tunes["TRACE"] != 0 {
		counts[k] += n
	}
}

func trace(n, pool int) {
	if tunes["TRACE"] == 0 {
		return
	}
	if n < 0 {
		fmt.Fprintln(os.Stderr, counts)
		return
	}
	fmt.Fprintf(os.Stderr, "%d(%d) ", n, pool)
}
