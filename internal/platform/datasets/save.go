package datasets

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/ballast-risk/ballast/internal/engine/parallel"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/datasets/db"
)

// save stores the draft as its dataset's next version.
func (d *draft) save(ctx context.Context, authors []string) error {
	v := &d.next
	parts, err := d.saveBlocks(ctx)
	if err != nil {
		return err
	}
	v.Rows, v.SHA256 = rowsAndHash(parts)
	v.CreatedBy = authors[0]
	v.Contributors = access.Union(d.previous.Contributors, authors)
	return d.insert(ctx, v, d.previousParts, parts)
}

// rowsAndHash returns the rows and the hash of a version that has these parts.
func rowsAndHash(parts []part) (rows int, hash string) {
	sum := sha256.New()
	for _, p := range parts {
		rows += p.RowCount
		sum.Write(slices.Concat(p.Chunks...))
	}
	return rows, hex.EncodeToString(sum.Sum(nil))
}

// saveBlocks returns the parts that hold the draft's rows. A stored block keeps
// its parts, unless its columns have changed.
func (d *draft) saveBlocks(ctx context.Context) (parts []part, err error) {
	w, columns := newWriter(d.store, d.previousParts), withStamps(d.next.Columns)
	for _, month := range d.blocks.months() {
		b := d.blocks[month]
		if slices.EqualFunc(b.stored, columns, func(a, b Column) bool { return a.Name == b.Name && a.Type == b.Type }) {
			parts = append(parts, b.parts...)
			continue
		}
		// Rows in memory have other types only where a column has since taken its former type.
		sameType := func(c *table.Column, want Column) bool { return c.Type == want.Type }
		if b.table == nil || !slices.EqualFunc(b.table.Columns, columns, sameType) {
			if err := w.wait(); err != nil {
				return nil, err
			}
			t, err := d.load(ctx, b, columns)
			if err != nil {
				return nil, err
			}
			b = blockOf(t)
		}
		for rows := range slices.Chunk(b.rows, partRows) {
			p := part{Month: int(month), RowCount: len(rows)}
			for batch := range slices.Chunk(b.table.Columns, batchWidth(len(rows))) {
				p.Chunks = append(p.Chunks, w.put(ctx, (&table.Table{Columns: batch}).Take(rows).Columns)...)
			}
			parts = append(parts, p)
		}
	}
	return parts, w.wait()
}

// writer encodes one batch of chunks while Postgres stores the last. Its
// transaction can take no other query until wait has returned.
type writer struct {
	store
	known   map[[sha256.Size]byte]bool
	sending errgroup.Group
}

func newWriter(s store, stored []part) *writer {
	w := &writer{store: s, known: map[[sha256.Size]byte]bool{}}
	w.sending.SetLimit(1)
	for _, p := range stored {
		for _, hash := range p.Chunks {
			w.known[[sha256.Size]byte(hash)] = true
		}
	}
	return w
}

// put returns the columns' hashes, and sends those that are not known to be stored.
func (w *writer) put(ctx context.Context, columns []*table.Column) [][]byte {
	hashes, data := make([][]byte, len(columns)), make([][]byte, len(columns))
	parallel.For(len(columns), func(j int) {
		content := columns[j].Content()
		hash := content.Hash()
		hashes[j] = hash[:]
		if !w.known[hash] {
			data[j] = content.Encode()
		}
	})
	chunks := db.CreateChunksParams{Dataset: w.dataset}
	for j := range data {
		if data[j] != nil {
			chunks.Hashes = append(chunks.Hashes, hashes[j])
			chunks.Data = append(chunks.Data, data[j])
		}
	}
	w.sending.Go(func() error { return w.q.CreateChunks(ctx, chunks) })
	return hashes
}

func (w *writer) wait() error { return w.sending.Wait() }
