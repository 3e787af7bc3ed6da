package datasets

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ballast-risk/ballast/internal/platform/datasets/db"
)

func TestWaitingUploadsLeaveConnectionsForOthers(t *testing.T) {
	f := newFixture(t)
	holder, err := f.pool.Begin(t.Context())
	if err == nil {
		_, err = db.New(holder).LockDataset(t.Context(), f.dataset)
	}
	if err != nil {
		t.Fatal(err)
	}
	var uploads errgroup.Group
	for i := range 2 * f.pool.Config().MaxConns {
		uploads.Go(func() error {
			_, err := f.try(appending(""), fmt.Sprintf("%sx%d,%d-01-05,10,0", header, i, 1900+i))
			return err
		})
	}
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
	defer cancel()
	for i := 0; i < 20 && err == nil; i++ {
		time.Sleep(20 * time.Millisecond)
		err = f.pool.Ping(ctx)
	}
	if err := errors.Join(err, holder.Rollback(t.Context()), uploads.Wait()); err != nil {
		t.Error(err)
	}
}

func TestTablesTakeTurnsButASlowSenderDelaysNoOne(t *testing.T) {
	f := newFixture(t)
	body, sender := io.Pipe()
	var slow errgroup.Group
	slow.Go(func() error {
		_, err := f.Upload(t.Context(), modeller, "slow", Upload{}, body)
		return err
	})
	fmt.Fprint(sender, "x,y\n1,2\n")
	f.upload(appending(""), header+january)

	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	err := f.InTurn(t.Context(), func() error {
		_, err := f.Preview(ctx, modeller, "other", Upload{}, strings.NewReader("x,y\n1,2\n"))
		return err
	})
	if !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a second table did not wait: %v", err)
	}
	if err := errors.Join(sender.Close(), slow.Wait()); err != nil {
		t.Error(err)
	}
}
