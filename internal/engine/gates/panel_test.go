package gates

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/book"
	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/testkit"
)

const behavioural = "name: pd\noutcome: {event: days_late >= 90, within_months: 6, ended: status == 'paid'}\n" +
	"columns: {time: month, entity: account}\nvalidation: {folds: 0}\nfeatures: {include: usual}\n" + grid

func accounts() *table.Table {
	return book.Accounts(book.Options{Rows: 960, Months: 24, Seed: 1, End: end})
}

func TestAChampionIsGivenItsOwnPast(t *testing.T) {
	const past = "derive: {usual: 'mean_last(used, 6)', used: %s}"
	champion := run(t, behavioural+fmt.Sprintf(past, "balance / credit_limit"), accounts())
	training, err := TrainingOf(champion)
	if err != nil {
		t.Fatal(err)
	}
	// The challenger gives the same names to other things.
	r := run(t, behavioural+fmt.Sprintf(past, "cash_withdrawal"), accounts())
	own := make([]float64, len(champion.Plan.Source)) // the champion's scores in its own run, by row of the file
	for i, score := range champion.Scores.Model {
		own[champion.Plan.Source[i]] = score
	}
	held := r.Plan.Holdout
	want := metrics.DeLong(table.Gather(r.Plan.Y, held), table.Gather(r.Plan.W, held), table.Gather(own, table.Gather(r.Plan.Source, held)))
	near(t, "the champion's AUC", Compare(r, Champion{1, champion.Model, training}).Test.Champion, want.Value)
}

func TestThePastHidesNoForbiddenColumn(t *testing.T) {
	r := run(t, behavioural+"derive: {usual: 'mean_last(used, 6)', used: balance / credit_limit}", accounts())
	p := Default()
	p.Forbidden = []string{"credit_limit"}
	testkit.Equal(t, "the gate", forbidden(p, Gather(r.Result)).status, Failed)
}

func TestAPanelsModelDoesNotDependOnTheOrderOfItsRows(t *testing.T) {
	const text = behavioural + "derive: {usual: 'mean_last(balance, 6) / credit_limit'}"
	data := accounts()
	order := table.Sequence(data.Rows())
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
	sorted, shuffled := run(t, text, data), run(t, text, data.Take(order))
	testkit.Equal(t, "model", string(shuffled.Model.JSON()), string(sorted.Model.JSON()))
	testkit.Equal(t, "curves", fmt.Sprint(shuffled.VintageCurves), fmt.Sprint(sorted.VintageCurves))
}
