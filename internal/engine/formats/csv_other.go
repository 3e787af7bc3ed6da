//go:build !amd64 || purego

package formats

var appendEnds, parseShort = portableAppendEnds, portableParseShort
