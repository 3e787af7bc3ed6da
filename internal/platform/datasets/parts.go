package datasets

import (
	"bytes"
	"context"
	"slices"

	"github.com/ballast-risk/ballast/internal/platform/datasets/db"
)

// place is a part's month, and its position within that month.
type place struct{ month, position int }

func byPlace(parts []part) map[place]part {
	placed := make(map[place]part, len(parts))
	count := map[int]int{}
	for _, p := range parts {
		placed[place{p.Month, count[p.Month]}] = p
		count[p.Month]++
	}
	return placed
}

// insert stores a version that has these parts, as the successor of one that had those.
// A part that both have keeps its one row, so the table grows with what changes.
func (s store) insert(ctx context.Context, v *Version, previous, parts []part) error {
	if err := insertVersion(ctx, s.q, v); err != nil {
		return err
	}
	return s.placeParts(ctx, v.Version, previous, parts)
}

func (s store) placeParts(ctx context.Context, version int, previous, parts []part) error {
	gone := byPlace(previous)
	var added []db.CreatePartsParams
	for at, p := range byPlace(parts) {
		if old, ok := gone[at]; ok && slices.EqualFunc(old.Chunks, p.Chunks, bytes.Equal) {
			delete(gone, at)
			continue
		}
		added = append(added, db.CreatePartsParams{
			Dataset: s.dataset, Version: version, Month: at.month, Position: at.position, RowCount: p.RowCount, Chunks: p.Chunks,
		})
	}
	ended := db.EndPartsParams{Dataset: s.dataset, Version: version}
	for at := range gone {
		ended.Months = append(ended.Months, at.month)
		ended.Positions = append(ended.Positions, at.position)
	}
	if err := s.q.EndParts(ctx, ended); err != nil {
		return err
	}
	_, err := s.q.CreateParts(ctx, added)
	return err
}
