package main

import (
	"fmt"
	"os"
	"strings"
	"unicode"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// printNotice tells the user something on standard error.
func printNotice(code, message string) { printRemark("notice", code, message) }

func printRemark(kind, code, message string) {
	fmt.Fprintf(os.Stderr, "%s (%s): %s\n", kind, code, printable(message))
}

// printable keeps text from a file from sending commands to the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' {
			return ' '
		}
		return r
	}, text)
}

// say prints a line that may hold a server's text.
func say(format string, args ...any) { fmt.Println(printable(fmt.Sprintf(format, args...))) }

// progressBar draws only on a terminal, so that logs stay clean.
func progressBar() (update func(done, total int), finish func()) {
	if !term.IsTerminal(int(os.Stderr.Fd())) {
		return nil, func() {}
	}
	bar := progressbar.NewOptions(1,
		progressbar.OptionSetWriter(os.Stderr),
		progressbar.OptionSetDescription("Fitting"),
		progressbar.OptionSetRenderBlankState(true),
		progressbar.OptionClearOnFinish(),
	)
	// A bar that cannot be drawn is no reason to stop a run.
	return func(done, total int) {
		bar.ChangeMax(total)
		_ = bar.Set(done)
	}, func() { _ = bar.Finish() }
}
