package datasets

import (
	"context"

	"github.com/ballast-risk/ballast/internal/validation"
)

// Size estimates the bytes that a version takes once loaded, by loading the
// first of its parts, unless it is plainly small. The caller checks permission.
func (s *Service) Size(ctx context.Context, name string, version int) (int64, error) {
	const small = 32 << 20
	v, err := findVersion(ctx, s.q, name, version)
	if dense := 8 * int64(v.Rows) * int64(len(v.Columns)); err != nil || dense < small {
		return dense, err
	}
	chunks := store{s.q, v.Dataset, &s.cache}
	b, err := chunks.whole(ctx, v)
	if err != nil {
		return 0, err
	}
	b.parts, b.size = b.parts[:1], b.parts[0].RowCount
	sample, err := chunks.load(ctx, b, v.Columns)
	if err != nil {
		return 0, err
	}
	return validation.TableBytes(sample) * int64(v.Rows) / int64(b.size), nil
}
