package report

import "github.com/ballast-risk/ballast/internal/engine/model"

func derivedColumns(m *model.Model) sheet {
	s := sheet{labels: 2, head: []string{"Column", "Expression"}}
	for _, d := range m.Derived {
		s.add(false, d.Name, d.Expression)
	}
	return s
}
