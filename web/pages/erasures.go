package pages

import (
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/erasures"
)

func (s *site) erasureRoutes() {
	all := listOf(s.Erasures.Erasures, erasuresPage)
	s.route("GET /erasures", access.Administer, all)
	s.action("POST /erasures", access.Administer, confidential(s.erase), all)
	s.action("POST /erasures/datasets", access.Administer, s.deleteDataset, all)
}

func (s *site) erase(v *visit) error {
	e, err := s.Erasures.Erase(v.ctx, v.by, erasures.Request{IDs: v.lines("ids"), Reason: v.field("reason"), Dataset: v.field("dataset")})
	if err != nil {
		return err
	}
	return v.done("/erasures", "Recorded erasure %d. Reload the page to see it done.", e.ID)
}

func (s *site) deleteDataset(v *visit) error {
	if err := s.Erasures.DeleteDataset(v.ctx, v.by, v.field("name")); err != nil {
		return err
	}
	return v.done("/erasures", "Deleted the dataset %s.", v.field("name"))
}
