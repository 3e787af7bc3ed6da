// Package build names the running program.
package build

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"strings"
)

// Release is this build's version. Between releases it is the next one's, with "-dev".
const Release = "0.2.0-dev"

// Name names the code that fits models. The module's version holds the commit;
// where it does not, or the checkout had edits, the program's own hash is added.
func Name() string {
	var version string
	if info, ok := debug.ReadBuildInfo(); ok {
		version = info.Main.Version
	}
	if !strings.HasPrefix(version, "v") || strings.HasSuffix(version, "+dirty") {
		version = cmp.Or(version, "(devel)") + programHash()
	}
	return fmt.Sprintf("%s %s %s/%s", version, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

// programHash returns "" if the program cannot be read.
func programHash() string {
	path, _ := os.Executable()
	program, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer program.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, program); err != nil {
		return ""
	}
	return fmt.Sprintf(" sha256:%.8x", hash.Sum(nil))
}
