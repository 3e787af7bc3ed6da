package audit

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/ballast-risk/ballast/internal/engine/words"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/audit/db"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
)

// Seals holds the hashes of records, by key. An entry carries those of the
// records that it wrote, so a record that is changed by any other means shows.
type Seals map[string]string

// Sealed is the key of an entry's Seals in its Detail.
const Sealed = "seals"

// Records hashes a service's records as they now are.
type Records func(context.Context, pgx.Tx) (Seals, error)

// Verdict is the result of checking the log.
type Verdict struct {
	OK       bool     `json:"ok"`
	Entries  int64    `json:"entries" doc:"How many entries were found sound."`
	Head     string   `json:"head" doc:"The last sound entry's hash. Keep a copy elsewhere, and pass it next time: only that shows a database rewritten whole."`
	BrokenAt int64    `json:"broken_at,omitempty" doc:"The first entry that is missing or altered."`
	Problems []string `json:"problems,omitempty"`
}

const maxProblems = 100

// Verify recomputes every hash, and checks the records against their entries.
// Each of the kept heads, from an earlier verdict, must still be in the log.
func (s *Service) Verify(ctx context.Context, by access.User, kept ...string) (v Verdict, err error) {
	if err := by.Require(access.Read); err != nil {
		return v, err
	}
	lost, err := hashesIn(kept)
	if err != nil {
		return v, err
	}
	// One snapshot, so that a change made meanwhile is in both or in neither.
	err = pgx.BeginTxFunc(ctx, s.pool, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}, func(tx pgx.Tx) error {
		logged := Seals{}
		v, err = verifyChain(ctx, db.New(tx), func(e Entry) {
			lost = slices.DeleteFunc(lost, func(head string) bool { return head == e.Hash })
			if bytes.Contains(e.Detail, []byte(Sealed)) {
				var detail struct{ Seals Seals }
				_ = json.Unmarshal(e.Detail, &detail) // a detail of another shape seals nothing
				maps.Copy(logged, detail.Seals)
			}
		})
		if err != nil || v.BrokenAt != 0 {
			return err
		}
		for _, head := range lost {
			v.Problems = append(v.Problems, fmt.Sprintf(
				"No entry has the hash %q. Check your copy: if it was once the head, the log has been rewritten or restored from before then.", head))
		}
		return s.checkRecords(ctx, tx, logged, &v)
	})
	v.OK = err == nil && len(v.Problems) == 0
	return v, err
}

// hashesIn refuses a slip in copying a hash, which would otherwise look like tampering.
func hashesIn(texts []string) (hashes []string, err error) {
	for _, text := range texts {
		sum, err := hex.DecodeString(strings.TrimSpace(text))
		if err != nil || len(sum) != sha256.Size {
			return nil, refusal.Setting("head", "%.80q is not a hash: a head is 64 characters, each from 0 to 9 or a to f", text)
		}
		hashes = append(hashes, hex.EncodeToString(sum))
	}
	return hashes, nil
}

// verifyChain visits the entries in order, up to the first that is missing or altered.
func verifyChain(ctx context.Context, q *db.Queries, visit func(Entry)) (v Verdict, err error) {
	broken := func(format string) (Verdict, error) {
		v.BrokenAt = v.Entries + 1
		v.Problems = []string{fmt.Sprintf(format, v.BrokenAt)}
		return v, nil
	}
	for {
		rows, err := q.EntriesAfter(ctx, db.EntriesAfterParams{After: v.Entries, Size: 1000})
		if err != nil {
			return v, err
		}
		if len(rows) == 0 {
			break
		}
		for _, row := range rows {
			switch {
			case row.Seq != v.Entries+1:
				return broken("Entry %d has been removed.")
			case row.Hash != Entry(row).hashAfter(v.Head):
				return broken("Entry %d has been altered.")
			}
			v.Entries, v.Head = row.Seq, row.Hash
			visit(Entry(row))
		}
	}
	switch head, err := q.Head(ctx); {
	case err != nil:
		return v, err
	case head.Seq > v.Entries:
		return broken("The log has been cut short: entry %d and any after it are gone.")
	case head.Seq < v.Entries || head.Hash != v.Head:
		v.Problems = []string{"The last entry is not the one that was last recorded: entries have been added or replaced."}
	}
	return v, nil
}

func (s *Service) checkRecords(ctx context.Context, tx pgx.Tx, logged Seals, v *Verdict) error {
	var problems []string
	for _, records := range s.records {
		present, err := records(ctx, tx)
		if err != nil {
			return err
		}
		for key, seal := range present {
			if was, ok := logged[key]; !ok {
				problems = append(problems, key+" has no entry in the log.")
			} else if was != seal {
				problems = append(problems, key+" is not as its entry left it.")
			}
			delete(logged, key)
		}
	}
	for key := range logged {
		problems = append(problems, key+" has been removed.")
	}
	slices.Sort(problems)
	if more := len(problems) - maxProblems; more > 0 {
		problems = append(problems[:maxProblems], "And "+words.Count(more, "other record")+".")
	}
	v.Problems = append(v.Problems, problems...)
	return nil
}
