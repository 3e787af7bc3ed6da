package classing

import (
	"slices"
)

// Compare fits several cards to the same rows, and returns each one's linear scores for some other rows.
// A card lists its variables by their place in the problem, as test does their codes. No bin
// is merged and no variable dropped. Each card after the first starts from the first one's fit.
func Compare(p Problem, cards [][]int, test [][]uint8) [][]float64 {
	first := newFit(p)
	first.become(cards[0])
	first.backfit(finalSweeps)
	scores := make([][]float64, len(cards))
	for c, card := range cards {
		f := first.clone()
		f.become(card)
		f.backfit(finalSweeps)
		scores[c] = slices.Repeat([]float64{f.intercept}, len(test[0]))
		for _, j := range card {
			for i, class := range test[j] {
				scores[c][i] += f.terms[j].points[class]
			}
		}
	}
	return scores
}

// become gives the fit just the variables listed.
func (f *fit) become(card []int) {
	for j, t := range f.terms {
		switch wanted := slices.Contains(card, j); {
		case wanted && t.fate != Chosen:
			f.admit(t)
		case !wanted && t.fate == Chosen:
			f.remove(t, Weak)
		}
	}
}

func (f *fit) clone() *fit {
	c := *f
	c.eta, c.expanded, c.rows = slices.Clone(f.eta), slices.Clone(f.expanded), slices.Clone(f.rows)
	c.terms, c.card = nil, nil
	for _, t := range f.terms {
		copied := new(*t) // a term's slices are replaced and never written to
		c.terms = append(c.terms, copied)
		if t.fate == Chosen {
			c.card = append(c.card, copied)
		}
	}
	return &c
}
