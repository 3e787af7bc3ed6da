package main

import (
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ballast-risk/ballast/internal/platform/api"
	"github.com/ballast-risk/ballast/internal/testkit"
)

var repository = os.DirFS("../..")

// The manual's commands find this program on their PATH under the name ballast.
func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == "ballast" {
		main()
	}
	m.Run()
}

func manualPage(t *testing.T, name string) string {
	t.Helper()
	text, err := fs.ReadFile(repository, name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

var shellBlock = regexp.MustCompile("(?ms)^( *<!-- not run: [^\n]*\n)? *```sh\n(.*?)^ *```")

// commandsOf joins a page's blocks of shell, but for those under a comment that says why they are not run.
func commandsOf(page string) string {
	var script strings.Builder
	for _, block := range shellBlock.FindAllStringSubmatch(page, -1) {
		if block[1] == "" {
			script.WriteString(block[2])
		}
	}
	return script.String()
}

// follow runs the commands of each page in a shell of its own, in one folder, and stops at the first that fails.
func follow(t *testing.T, dir, server string, pages ...string) {
	t.Helper()
	program, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	bin := t.TempDir()
	link(t, program, filepath.Join(bin, "ballast"))
	for _, name := range pages {
		script := commandsOf(manualPage(t, name))
		if script == "" {
			t.Fatalf("%s has no commands", name)
		}
		script = strings.ReplaceAll(script, "http://127.0.0.1:8080", strings.TrimSuffix(server, api.Prefix))
		shell := exec.CommandContext(t.Context(), "bash", "-euxc", script)
		shell.Dir = dir
		shell.Env = append(os.Environ(), "PATH="+bin+":"+os.Getenv("PATH"), "BALLAST_SERVER="+server, "BALLAST_TOKEN=")
		if output, err := shell.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v, after:\n%s", name, err, output[max(0, len(output)-2000):])
		}
	}
}

func link(t *testing.T, target, name string) {
	t.Helper()
	absolute, err := filepath.Abs(target)
	if err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(absolute, name); err != nil {
		t.Fatal(err)
	}
}

// The pages after the modeller's guide carry on from it, on one server.
var guides = []string{
	"README.md",
	"docs/reference/model-format.md",
	"docs/reference/files.md",
	"docs/guides/behavioural-and-lgd.md",
	"docs/guides/modelling.md",
	"docs/guides/governance.md",
	"docs/guides/monitoring.md",
	"docs/guides/import.md",
	"docs/guides/access.md",
	"docs/guides/datasets.md",
	"docs/guides/operations.md",
}

func TestTheGuidesCanBeFollowed(t *testing.T) {
	dir := t.TempDir()
	admin, _ := serve(t, filepath.Join(dir, "data"))
	follow(t, dir, admin.URL, guides...)
}

func TestTheRoundOfTheAPICanBeFollowed(t *testing.T) {
	dir := t.TempDir()
	admin, _ := serve(t, filepath.Join(dir, "data"))
	follow(t, dir, admin.URL, "docs/reference/api.md")
}

func TestTheGuideOnPublicDataCanBeFollowed(t *testing.T) {
	dir := t.TempDir()
	link(t, testkit.Data(t, "lending_club.csv"), filepath.Join(dir, "lending_club.csv"))
	link(t, "../../examples", filepath.Join(dir, "examples"))
	follow(t, dir, "", "docs/guides/application-scorecard.md")
}

var (
	codeBlock    = regexp.MustCompile("(?ms)^ *```.*?^ *```")
	heading      = regexp.MustCompile(`(?m)^#+ (.*)`)
	notInAnchor  = regexp.MustCompile(`[^\pL\pN_ -]`)
	relativeLink = regexp.MustCompile(`\]\(([^):#\s]*)(?:#([^)\s]*))?\)`)
)

// anchorsOf names a page's headings as GitHub does.
func anchorsOf(page string) (anchors []string) {
	for _, title := range heading.FindAllStringSubmatch(codeBlock.ReplaceAllString(page, ""), -1) {
		anchors = append(anchors, strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-"))
	}
	return anchors
}

func TestEveryLinkInTheManualLeadsSomewhere(t *testing.T) {
	var pages []string
	for _, pattern := range []string{"*.md", "[a-z]*/*.md", "docs/*/*.md"} {
		names, err := fs.Glob(repository, pattern)
		if err != nil || len(names) == 0 {
			t.Fatalf("no page matches %s: %v", pattern, err)
		}
		pages = append(pages, names...)
	}
	for _, name := range pages {
		for _, found := range relativeLink.FindAllStringSubmatch(codeBlock.ReplaceAllString(manualPage(t, name), ""), -1) {
			target, anchor := name, found[2]
			if found[1] != "" {
				target = path.Join(path.Dir(name), found[1])
			}
			if _, err := fs.Stat(repository, target); err != nil {
				t.Errorf("%s links to %s, which does not exist", name, target)
			} else if anchor != "" && !slices.Contains(anchorsOf(manualPage(t, target)), anchor) {
				t.Errorf("%s links to %s#%s, which is no heading", name, target, anchor)
			}
		}
	}
}
