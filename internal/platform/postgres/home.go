package postgres

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// lockTimeout covers a server that is still stopping after its parent died.
const lockTimeout = 3 * time.Second

// socketDir matches the paths that can hold a socket: short enough for its 104
// bytes, and with nothing that a list of hosts or a URL would split on.
var socketDir = regexp.MustCompile(`^[\w./-]{1,85}$`)

// home is a private server's directory, and the account that it runs under.
type home struct {
	dir     string
	sockets string
	handle  *os.File            // dir, locked; the server inherits both
	account *syscall.Credential // nil unless we are root, which Postgres refuses to be
}

func openHome(ctx context.Context, dir string) (*home, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	h := &home{dir: dir, sockets: dir}
	if h.handle, err = os.Open(dir); err != nil {
		return nil, err
	}
	if err := h.prepare(ctx); err != nil {
		h.handle.Close()
		return nil, err
	}
	return h, nil
}

func (h *home) prepare(ctx context.Context) (err error) {
	for start := time.Now(); syscall.Flock(int(h.handle.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil; {
		if time.Since(start) > lockTimeout || ctx.Err() != nil {
			return fmt.Errorf("another Ballast is using %s: stop it, or choose another directory", h.dir)
		}
		time.Sleep(50 * time.Millisecond)
	}
	if os.Geteuid() == 0 {
		if h.account, err = serverAccount(h.handle); err != nil {
			return err
		}
	}
	if err := h.claim(h.handle); err != nil || socketDir.MatchString(h.dir) {
		return err
	}

	// The name depends on dir alone, so the URL outlives a restart.
	sum := sha256.Sum256([]byte(h.dir))
	h.sockets = fmt.Sprintf("/tmp/ballast-%d-%x", os.Geteuid(), sum[:8])
	if err := os.Mkdir(h.sockets, 0o700); err != nil && !errors.Is(err, os.ErrExist) {
		return err
	}
	sockets, err := os.OpenFile(h.sockets, os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return err
	}
	defer sockets.Close()
	return h.claim(sockets)
}

// claim gives a directory to the server's account alone.
func (h *home) claim(dir *os.File) error {
	owner, err := ownerOf(dir)
	if err != nil {
		return err
	}
	if int(owner.Uid) != os.Geteuid() && (h.account == nil || owner.Uid != h.account.Uid) {
		return fmt.Errorf("%s belongs to another user: run as that user, or choose another directory", dir.Name())
	}
	if h.account != nil {
		if err := dir.Chown(int(h.account.Uid), int(h.account.Gid)); err != nil {
			return err
		}
	}
	return dir.Chmod(0o700)
}

func (h *home) close() {
	if h.sockets != h.dir {
		os.Remove(h.sockets)
	}
	h.handle.Close()
}

func (h *home) log() string { return filepath.Join(h.dir, "server.log") }

// dataVersion returns the major version that wrote the data, or "" if there is none.
func (h *home) dataVersion() string {
	version, _ := os.ReadFile(filepath.Join(h.dir, "data", "PG_VERSION"))
	return strings.TrimSpace(string(version))
}

// serverPath returns the server's way to a path. Another account may be unable
// to pass through dir's parents (root's home, say), so on Linux it enters by
// the handle that it inherits.
func (h *home) serverPath(path string) string {
	if rest, inside := strings.CutPrefix(path, h.dir); inside && h.account != nil && runtime.GOOS == "linux" {
		return "/proc/self/fd/3" + rest
	}
	return path
}

// command runs as the server's account, in a process group of its own so that
// Ctrl-C reaches Ballast first.
func (h *home) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Dir = "/"
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "LC_ALL=C", "TZ=UTC"}
	cmd.ExtraFiles = []*os.File{h.handle}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: h.account, Setpgid: true}
	return cmd
}

// serverAccount picks whom root runs Postgres as: the directory's owner, or for
// a new one an unprivileged system account.
func serverAccount(dir *os.File) (*syscall.Credential, error) {
	if owner, err := ownerOf(dir); err != nil || owner.Uid != 0 {
		return owner, err
	}
	for _, name := range []string{"postgres", "nobody"} {
		if u, err := user.Lookup(name); err == nil {
			uid, uidErr := strconv.Atoi(u.Uid)
			gid, gidErr := strconv.Atoi(u.Gid)
			return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, errors.Join(uidErr, gidErr)
		}
	}
	return nil, errors.New("there is no user postgres or nobody to run Postgres as: add one, or run Ballast as a user other than root")
}

func ownerOf(f *os.File) (*syscall.Credential, error) {
	var stat syscall.Stat_t
	err := syscall.Fstat(int(f.Fd()), &stat)
	return &syscall.Credential{Uid: stat.Uid, Gid: stat.Gid}, err
}
