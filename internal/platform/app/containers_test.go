package app

import (
	"net/netip"
	"os"
	"regexp"
	"runtime/debug"
	"strconv"
	"testing"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"go.yaml.in/yaml/v3"

	"github.com/ballast-risk/ballast/internal/platform/secrets"
)

func TestTheImageListensBeyondItsOwnLoopback(t *testing.T) {
	text, err := os.ReadFile("../../../Dockerfile")
	must(t, err)
	listen := regexp.MustCompile(`(?m)^ENV BALLAST_LISTEN=(\S+)$`).FindSubmatch(text)
	if listen == nil || !netip.MustParseAddrPort(string(listen[1])).Addr().IsUnspecified() {
		t.Errorf("the image sets %q", listen)
	}
}

func TestComposeSharesTheMemoryAndTheKey(t *testing.T) {
	text, err := os.ReadFile("../../../compose.yaml")
	must(t, err)
	var compose struct {
		Services map[string]struct {
			Environment map[string]string
			Deploy      struct{ Replicas int }
		}
	}
	must(t, yaml.Unmarshal(text, &compose))
	machine, err := memlimit.FromSystem()
	must(t, err)
	t.Setenv("GOMEMLIMIT", "")
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(-1))

	var together int64
	for _, name := range []string{"api", "runner"} {
		service := compose.Services[name]
		if service.Environment[secrets.KeyVariable] == "" {
			t.Errorf("%s has no key", name)
		}
		percent, err := strconv.ParseUint(service.Environment["BALLAST_MEMORY_PERCENT"], 10, 8)
		must(t, err)
		limitMemory(uint8(percent))
		together += debug.SetMemoryLimit(-1) * int64(max(service.Deploy.Replicas, 1))
	}
	if together > int64(machine)/4*3 {
		t.Errorf("they count on %d of the machine's %d bytes, which leaves Postgres under a quarter", together, machine)
	}
}
