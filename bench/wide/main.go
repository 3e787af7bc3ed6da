// Command wide writes a generated book of any size as CSV: 36 months from
// 2021-01, a column `bad`, and correlated predictors x0, x1 and so on.
package main

import (
	"bufio"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"strconv"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
)

func main() {
	rows, columns := flag.Int("rows", 300_000, "how many rows"), flag.Int("columns", 100, "how many predictors")
	only := flag.Int("month", 0, "write only this month, from 1, with random numbers of its own; those past 36 follow the book")
	ids := flag.Bool("ids", false, "add a column of text ids")
	flag.Parse()
	out, random := bufio.NewWriterSize(os.Stdout, 1<<20), rand.New(rand.NewPCG(1, uint64(1+*only)))
	if *ids {
		fmt.Fprint(out, "id,")
	}
	fmt.Fprint(out, "month")
	for j := range *columns {
		fmt.Fprint(out, ",x", j)
	}
	fmt.Fprintln(out, ",bad")

	var line []byte
	from, to := 0, *rows
	if *only != 0 {
		from, to = ((*only-1)**rows+35)/36, (*only**rows+35)/36
	}
	for i := from; i < to; i++ {
		month := i * 36 / *rows
		line = line[:0]
		if *ids {
			line = fmt.Appendf(line, "L%09d,", i)
		}
		line = fmt.Appendf(line, "%d-%02d,", 2021+month/12, 1+month%12)
		x, odds := 0.0, -2.5
		for j := range *columns {
			x = 0.6*x + 0.8*random.NormFloat64()
			if j%7 == 0 {
				odds += x * 0.6 / float64(1+j/7)
			}
			line = append(strconv.AppendInt(line, int64(5000+1000*x), 10), ',')
		}
		bad := "0\n"
		if random.Float64() < metrics.Logistic(odds) {
			bad = "1\n"
		}
		_, _ = out.Write(append(line, bad...)) // Flush reports any failure
	}
	if err := out.Flush(); err != nil {
		log.Fatal(err)
	}
}
