package postgres

import (
	"errors"
	"fmt"
	"syscall"

	"github.com/jackc/pgx/v5/pgconn"
)

// leastSpace is room for one segment of the write-ahead log, and as much again.
const leastSpace = 32 << 20

// DiskFull reports whether Postgres refused a write for want of space.
func DiskFull(err error) bool {
	pg, ok := errors.AsType[*pgconn.PgError](err)
	return ok && pg.Code == "53100"
}

// checkSpace names a full disk, on which Postgres may not even be able to log why it stopped.
func checkSpace(dir string) error {
	var disk syscall.Statfs_t
	err := syscall.Statfs(dir, &disk)
	if err == nil && disk.Bavail*uint64(disk.Bsize) < leastSpace {
		return fmt.Errorf("the disk that holds %s is full: make room on it, but delete nothing in that folder", dir)
	}
	return nil
}
