package datasets

import (
	"context"
	"crypto/sha256"
	"regexp"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"

	"github.com/ballast-risk/ballast/internal/engine/notice"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/words"
	"github.com/ballast-risk/ballast/internal/platform/datasets/db"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
)

// banned knows erased ids by their salted hashes.
type banned struct {
	salt   []byte
	hashes map[[sha256.Size]byte]bool
}

func (b banned) hash(id string) [sha256.Size]byte {
	return sha256.Sum256(append(slices.Clip(b.salt), id...))
}

func (b banned) has(id string) bool { return b.hashes[b.hash(id)] }

// kept returns the rows that have no banned id in any of a table's columns of these names.
func (b banned) kept(t *table.Table, names []string) []int32 {
	rows := table.Sequence(t.Rows())
	for _, c := range t.Columns {
		if slices.Contains(names, c.Name) {
			rows = slices.DeleteFunc(rows, func(row int32) bool { return b.has(c.String(int(row))) })
		}
	}
	return rows
}

// Ban keeps an erasure's ids out of every later upload. The caller checks permission.
func Ban(ctx context.Context, tx pgx.Tx, erasure int64, ids []string) error {
	q := db.New(tx)
	salt, err := q.ErasureSalt(ctx)
	if err != nil {
		return err
	}
	rows := db.BanHashesParams{Erasure: erasure}
	for _, id := range ids {
		hash := banned{salt: salt}.hash(id)
		rows.Hashes = append(rows.Hashes, hash[:])
	}
	return q.BanHashes(ctx, rows)
}

// everyErasure stands in place of one erasure's id.
const everyErasure = 0

func (s store) banned(ctx context.Context, erasure int64) (b banned, err error) {
	hashes, err := s.q.BannedHashes(ctx, db.BannedHashesParams{Dataset: s.dataset, Erasure: erasure})
	if err != nil || len(hashes) == 0 {
		return b, err
	}
	b.hashes = make(map[[sha256.Size]byte]bool, len(hashes))
	for _, hash := range hashes {
		b.hashes[[sha256.Size]byte(hash)] = true
	}
	b.salt, err = s.q.ErasureSalt(ctx)
	return b, err
}

// idColumns names the columns that say who a row is, under all the names that they have had. They are those that
// an upload or a spec has called the dataset's id; or else a panel's entity; or else any that is another dataset's id.
func (s store) idColumns(ctx context.Context, named string, columns []Column) ([]string, error) {
	ids, err := s.q.IDColumns(ctx, s.dataset)
	if err != nil {
		return nil, err
	}
	own, others := []string{named}, []string(nil)
	for _, id := range ids {
		if id.Own {
			own = append(own, id.IDColumn)
		} else {
			others = append(others, id.IDColumn)
		}
	}
	roles, err := s.q.ColumnRoles(ctx, s.dataset)
	if err != nil {
		return nil, err
	}
	var entities []string
	for _, r := range roles {
		if sp, err := spec.Parse([]byte(r.Spec)); err == nil {
			entities = append(entities, sp.Columns.Entity)
		}
	}
	for _, wanted := range [][]string{own, entities, others} {
		var found []string
		for _, c := range columns {
			names := append([]string{c.Name}, c.Aliases...)
			if slices.ContainsFunc(names, func(name string) bool { return slices.Contains(wanted, name) }) {
				found = append(found, names...)
			}
		}
		if found != nil {
			return found, nil
		}
	}
	return nil, nil
}

// lockForUpload returns the dataset's latest version, and refuses one that was deleted.
func (s store) lockForUpload(ctx context.Context) (latest int, err error) {
	if err := s.q.BeginUpload(ctx); err != nil {
		return 0, err
	}
	if latest, err = s.q.LockDataset(ctx, s.dataset); err != nil {
		return 0, err
	}
	deleted, err := s.q.HoldDataset(ctx, s.dataset)
	if deleted {
		return 0, refusal.Conflict.Errorf("dataset %q was deleted, and its name stays with its runs and models: choose another name", s.dataset)
	}
	return latest, err
}

// AfterUploads lists the datasets once the uploads that are under way have ended, since they may not know of an erasure.
func (s *Service) AfterUploads(ctx context.Context) ([]string, error) {
	if err := s.q.AwaitUploads(ctx); err != nil {
		return nil, err
	}
	return s.q.DatasetNames(ctx)
}

// leaveOutErased takes the rows of erased people out of the file, and says so.
func (d *draft) leaveOutErased(ctx context.Context) error {
	b, err := d.banned(ctx, everyErasure)
	if err != nil || b.hashes == nil {
		return err
	}
	names, err := d.idColumns(ctx, d.next.ID, d.next.Columns)
	if err != nil {
		return err
	}
	kept := b.kept(d.file, names)
	switch len(kept) {
	case d.file.Rows():
		return nil
	case 0:
		return refusal.Invalid.Errorf("nothing was stored, because every row of the file is of someone who has been erased")
	}
	d.note("erased_ids", d.next.ID, "Left out %s of people who have been erased. Remove them from the file's source too.",
		words.Count(d.file.Rows()-len(kept), "row"))
	d.file = d.file.Take(kept)
	return nil
}

const quotedText = `"(?:[^"\\]|\\.)*"`

var (
	quotation = regexp.MustCompile(quotedText)
	idList    = regexp.MustCompile(`: ` + quotedText + `(?:, ` + quotedText + `)*(?:, and \d+ more)?`)
)

// withoutIDs makes notices fit for a run's report, which is permanent. Those that
// list ids lose their examples, and any other that quotes a cell of an id column is left out.
func withoutIDs(notices []notice.Notice, idColumns ...string) (kept []notice.Notice) {
	for _, n := range notices {
		switch {
		case slices.Contains([]string{"duplicate_ids", "unknown_ids", "ids_dropped"}, n.Code):
			n.Message = idList.ReplaceAllString(n.Message, "")
		case n.Column != "" && slices.Contains(idColumns, n.Column) && quotesACell(n):
			continue
		}
		kept = append(kept, n)
	}
	return kept
}

func quotesACell(n notice.Notice) bool {
	return slices.ContainsFunc(quotation.FindAllString(n.Message, -1), func(text string) bool { return text != strconv.Quote(n.Column) })
}

// redact takes the banned ids out of the quotations in a message.
func (b banned) redact(message string) string {
	return quotation.ReplaceAllStringFunc(message, func(text string) string {
		id, err := strconv.Unquote(text)
		if err == nil && (b.has(id) || utf8.RuneCountInString(id) == quotedRunes) {
			return `"…"`
		}
		return text
	})
}

// quotedRunes is where a message cuts an id short, after which it could be anyone's.
const quotedRunes = 60
