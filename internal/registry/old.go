package registry

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// Register adds a version that has no evidence.
func Register(ctx context.Context, tx pgx.Tx, name string, document []byte, lineage Lineage, contributors []string) (int, error) {
	return Draft{Name: name, Document: document, Lineage: lineage, Contributors: contributors}.Register(ctx, tx)
}
