package report

import (
	"fmt"
	"strings"

	"github.com/ballast-risk/ballast/internal/engine/gates"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

// againstIncumbent says whether the model beats the score in use today.
func againstIncumbent(r *record.Result) string {
	if r.Incumbent == nil || r.Incumbent.Test == nil {
		return ""
	}
	t := gates.TestOf(r.Incumbent.Test)
	return fmt.Sprintf("Against today's score, on %s of the holdout, %s", words.Count(t.Rows, "row"), t.Against("that of "+r.Spec.Incumbent.Column))
}

// incumbentReading says how today's score was read.
func incumbentReading(r *record.Result) string {
	var sentences []string
	if higher := r.Spec.Incumbent.Higher; higher != "" {
		sentences = append(sentences, "A higher value is taken to be "+higher+".")
	}
	if order := r.Incumbent.Order; len(order) > 0 {
		sentences = append(sentences, "From the lowest, its values are "+strings.Join(order, ", ")+".")
	}
	if n := r.Incumbent.Unscored; n > 0 {
		sentences = append(sentences, "It is blank in "+words.Count(n, "row")+" of the holdout, which the test leaves out.")
	}
	return strings.Join(sentences, " ")
}

func longRunText(r *record.Result) string {
	l := r.LongRun
	if l == nil {
		return ""
	}
	return fmt.Sprintf("Its predictions are moved to a long-run rate: they average %s in development, where they would have averaged %s. "+
		"A bad rate between the two levels counts as expected.", words.Rate(l.Rate), words.Rate(l.From))
}

func cutoffs(r *record.Result, t test) sheet {
	s := sheet{head: []string{"Score from", "PD up to", "Approved", "Bad rate", "Bads declined"}}
	inMoney := r.Spec.Columns.Exposure != ""
	if inMoney {
		s.head = append(s.head, "Exposure approved", "Exposure lost", "Share lost")
	}
	for _, c := range t.Cutoffs {
		cells := []string{words.Fixed(c.Score, 0), words.Rate(c.PD), words.Rate(c.Approved), words.Rate(c.BadRate), words.Rate(c.BadsCaught)}
		if inMoney {
			cells = append(cells, words.Fixed(c.Exposure, 0), words.Fixed(c.Lost, 0), words.Rate(c.Lost/c.Exposure))
		}
		s.add(false, cells...)
	}
	return s
}

func moneyCaption(r *record.Result) string {
	return fmt.Sprintf("Exposure is the sum of %s. What is lost is all of that of the approved rows that went bad, before any repayment or recovery.",
		r.Spec.Columns.Exposure)
}

func masterScale(r *record.Result) sheet {
	s := sheet{labels: 1, head: []string{"Grade", "Rows", "Share", "PD", observedHead(r)}}
	for _, g := range r.Grades {
		s.add(false, g.Name, words.Whole(g.Rows), words.Rate(g.Share), words.Rate(g.PD), words.Rate(g.Observed))
	}
	return s
}

func migration(m *record.Migration) sheet {
	s := sheet{labels: 1, head: []string{"From", "Rows"}}
	for _, name := range m.To {
		s.head = append(s.head, "To "+name)
	}
	for i, shares := range m.Shares {
		cells := []string{m.From[i], words.Whole(m.Rows[i])}
		for _, share := range shares {
			cells = append(cells, words.Percent(share))
		}
		s.add(false, cells...)
	}
	return s
}
