package monitoring

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/registry"
)

// Report is the latest check of a version.
type Report struct {
	Model          string     `json:"model"`
	Version        int        `json:"version"`
	Dataset        string     `json:"dataset"`
	DatasetVersion int        `json:"dataset_version" doc:"The one that was checked; 0 before the first check."`
	CheckedAt      *time.Time `json:"checked_at"`
	Level          Level      `json:"level" enum:"waiting,too_few_rows,green,amber,red" doc:"The worst of each measure's latest verdict."`
	Note           string     `json:"note,omitempty" doc:"Why there are no months, or why they are out of date."`
	Months         []Month    `json:"months" nullable:"false" doc:"Those after the version's holdout, the oldest first."`
}

// Report returns the latest check of a version, or of the version behind an alias.
func (s *Service) Report(ctx context.Context, by access.User, ref registry.Ref) (Report, error) {
	v, err := s.registry.Version(ctx, by, ref)
	if err != nil {
		return Report{}, err
	}
	row, err := s.q.Monitor(ctx, version{Model: v.Name, Version: v.Version})
	if err != nil {
		return Report{}, err
	}
	r := Report{Model: v.Name, Version: v.Version, Dataset: row.Dataset, DatasetVersion: row.Checked, CheckedAt: row.CheckedAt}
	if err := json.Unmarshal(row.Months, &r.Months); err != nil {
		return Report{}, err
	}
	due, err := s.q.DueStamp(ctx, v.Name)
	if err != nil {
		return Report{}, err
	}
	r.Level = latestLevel(monthReadings(v.Version, r.Months))
	switch {
	case row.Error != "":
		r.Level, r.Note = Red, row.Error
	case !row.Dated:
		r.Note = undated
	case row.Checked == 0:
		r.Note = "Not checked yet: checks start when a runner finds the version behind an alias."
	case due != 0:
		r.Note = underWay
	case len(r.Months) == 0:
		r.Note = "The dataset has no month after those that the version was tested on."
	case wentBack(r.Months):
		r.Note = fmt.Sprintf("Version %d of the dataset is older than data that was checked before, so some months keep their earlier figures. "+
			"If it is a correction, upload it with the as_of of its extract.", r.DatasetVersion)
	}
	return r, nil
}

const (
	undated  = "The spec has no time column, so only live scores are monitored."
	underWay = "A check on the latest data is under way."
)

// wentBack reports whether the latest month, or the latest with outcomes, is from an earlier check.
// A dataset that merely drops its oldest months has not gone back.
func wentBack(months []Month) bool {
	for _, m := range slices.Backward(months) {
		if m.Kept || m.Outcomes != nil {
			return m.Kept
		}
	}
	return false
}
