package formats

import (
	"bufio"
	"cmp"
	"errors"
	"html"
	"io"
	"strings"
)

// tagScanner reads the XML of sheets and shared strings a tag at a time. It copies
// nothing, so its strings last until the next tag. encoding/xml takes several times as long.
type tagScanner struct {
	pieces     *bufio.Scanner
	before     string // the text before the tag, as written
	name       string // without a namespace
	attributes string
	opens      bool
	closes     bool // an empty element both opens and closes
	depth      int
}

func newTagScanner(r io.Reader) *tagScanner {
	s := &tagScanner{pieces: bufio.NewScanner(r)}
	s.pieces.Buffer(make([]byte, 64<<10), 1<<20) // a cell holds at most 32,767 characters
	s.pieces.Split(s.split)
	return s
}

// next moves to the next tag, or returns io.EOF after the last.
func (s *tagScanner) next() error {
	switch {
	case s.pieces.Scan():
		return nil
	case s.depth != 0:
		return cmp.Or(s.pieces.Err(), io.ErrUnexpectedEOF)
	}
	return cmp.Or(s.pieces.Err(), io.EOF)
}

// split takes one tag and the text before it, or asks for more data.
func (s *tagScanner) split(data []byte, _ bool) (advance int, token []byte, err error) {
	text := unsafeString(data)
	start := findTag(text)
	if start < 0 {
		return 0, nil, nil
	}
	name := start + 1
	closing := text[name] == '/'
	if closing {
		name++
	}
	end := name
	for ; end < len(text) && text[end] > ' ' && text[end] != '>' && text[end] != '/'; end++ {
		if text[end] == ':' {
			name = end + 1
		}
	}
	attributes := end
	var quote byte // that opened the attribute's value, while inside one
	for ; end < len(text) && (text[end] != '>' || quote != 0); end++ {
		b := text[end]
		if b == quote {
			quote = 0
		} else if quote == 0 && (b == '"' || b == '\'') {
			quote = b
		}
	}
	if end == len(text) {
		return 0, nil, nil
	}
	s.before = text[:start]
	s.name = text[name:attributes]
	s.attributes = text[attributes:end]
	s.opens = !closing
	s.closes = closing || text[end-1] == '/'
	if closing {
		s.depth--
	} else if !s.closes {
		s.depth++
	}
	return end + 1, data[:end+1], nil
}

const cdata = "<![CDATA["

// sections are the markup that may stand within text.
var sections = [...]struct{ open, close string }{{cdata, "]]>"}, {"<!--", "-->"}, {"<?", "?>"}, {"<!", ">"}}

// cutSection splits text that starts with one of the sections. ok is false if it does not end.
func cutSection(text string) (characters, rest string, ok bool) {
	for _, section := range sections {
		if inside, found := strings.CutPrefix(text, section.open); found {
			inside, rest, ok = strings.Cut(inside, section.close)
			if section.open == cdata {
				characters = inside
			}
			break
		}
	}
	return characters, rest, ok
}

// findTag returns where the first element's tag starts, or -1.
func findTag(text string) int {
	for at := 0; at+1 < len(text); {
		if text[at] != '<' {
			at++
		} else if text[at+1] != '!' && text[at+1] != '?' {
			return at
		} else if _, rest, ok := cutSection(text[at:]); ok {
			at = len(text) - len(rest)
		} else {
			break
		}
	}
	return -1
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// appendText appends the characters that the text before the tag stands for.
func (s *tagScanner) appendText(out []byte) []byte {
	text := s.before
	if strings.IndexByte(text, '\r') >= 0 {
		text = lineEnds.Replace(text)
	}
	for {
		at := strings.IndexByte(text, '<')
		if at < 0 {
			return appendUnescaped(out, text)
		}
		characters, rest, _ := cutSection(text[at:])
		out = appendUnescaped(out, text[:at])
		out = append(out, characters...)
		text = rest
	}
}

// HTML's character references include XML's.
func appendUnescaped(out []byte, text string) []byte {
	return append(out, html.UnescapeString(text)...)
}

// nextAttribute returns the name and value of one more of the tag's attributes, or "".
func (s *tagScanner) nextAttribute() (name, value string) {
	text := s.attributes
	open := 0
	for open < len(text) && text[open] != '"' && text[open] != '\'' {
		open++
	}
	end := open + 1
	for end < len(text) && text[end] != text[open] {
		end++
	}
	if end >= len(text) {
		return "", ""
	}
	from, to := 0, open
	for from < to && text[from] <= ' ' {
		from++
	}
	for from < to && (text[to-1] <= ' ' || text[to-1] == '=') {
		to--
	}
	s.attributes = text[end+1:]
	return text[from:to], text[open+1 : end]
}

// content reads to the end of the element that has just opened, a cell or a shared
// string. It appends the element's value or runs of text, but not their pronunciation.
func (s *tagScanner) content(out []byte) (text []byte, formula bool, err error) {
	if s.closes {
		return out, false, nil
	}
	depth := s.depth
	phonetic := false
	for s.depth >= depth {
		if err := s.next(); err != nil {
			return nil, false, err
		}
		switch s.name {
		case "v", "t":
			if !s.opens && !phonetic {
				out = s.appendText(out)
			}
		case "f":
			formula = true
		case "rPh":
			phonetic = !s.closes
		case "c", "si":
			if s.opens {
				return nil, false, errors.New("a cell is not closed")
			}
		}
	}
	return out, formula, nil
}
