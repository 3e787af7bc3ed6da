package main

import (
	"fmt"
	"os"
	"strings"
	"unicode"
)

// notice tells the user something on standard error.
func notice(code, message string) {
	fmt.Fprintf(os.Stderr, "notice (%s): %s\n", code, printable(message))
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
