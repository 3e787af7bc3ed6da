package formats

import (
	"archive/zip"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/klauspost/compress/flate"

	"github.com/ballast-risk/ballast/internal/engine/reading"
	"github.com/ballast-risk/ballast/internal/engine/usererr"
)

// workbook holds the parts of an xlsx file that its sheets refer to.
type workbook struct {
	parts   map[string]*zip.File
	sheets  []sheet
	strings []string
	styles  []displayKind // for each cell style
	epoch   float64       // the serial number of 1970-01-01

	calculatesOnLoad bool // its saved results of formulas are not to be trusted
}

type sheet struct {
	name, part string
	hidden     bool
}

// displayKind is what a cell's number format makes of its number.
type displayKind uint8

const (
	asNumber displayKind = iota
	asDate
	asTime
)

var escapedRune = regexp.MustCompile(`_x[0-9A-Fa-f]{4}_`)

// cleanString also undoes the escapes that xlsx has for characters that XML lacks.
func cleanString(text string) string {
	if !strings.Contains(text, "_x") {
		return reading.Clean(text)
	}
	return reading.Clean(escapedRune.ReplaceAllStringFunc(text, func(escape string) string {
		r, _ := strconv.ParseUint(escape[2:6], 16, 16) // the pattern admits only four hex digits
		return string(rune(r))
	}))
}

func openWorkbook(src source) (*workbook, error) {
	archive, err := zip.NewReader(src, src.Size())
	if err != nil {
		return nil, unreadable("xlsx", err)
	}
	archive.RegisterDecompressor(zip.Deflate, flate.NewReader)
	w := &workbook{parts: map[string]*zip.File{}, epoch: reading.SpreadsheetEpoch}
	var size uint64
	for _, f := range archive.File {
		// The zip reader fails on a part that is longer than it claims.
		size += min(f.UncompressedSize64, maxWorkbookBytes+1)
		if size > maxWorkbookBytes {
			return nil, tooLarge(maxWorkbookBytes, "bytes in an unzipped workbook")
		}
		w.parts[strings.ToLower(strings.ReplaceAll(f.Name, `\`, "/"))] = f
	}
	if w.parts["xl/workbook.xml"] == nil {
		return nil, usererr.InvalidFile.Errorf("",
			"the file is a zip archive but not an xlsx workbook; unzip it, or save it as .xlsx or CSV")
	}
	if err := errors.Join(w.readSheets(), w.readStyles(), w.readStrings()); err != nil {
		return nil, unreadable("xlsx", err)
	}
	return w, nil
}

// decode reads a part into v, and leaves v alone if the workbook has no such part.
func (w *workbook) decode(part string, v any) error {
	if w.parts[part] == nil {
		return nil
	}
	return w.read(part, func(r io.Reader) error { return xml.NewDecoder(r).Decode(v) })
}

// read gives a part to f, and then checks the part's checksum.
func (w *workbook) read(part string, f func(io.Reader) error) error {
	if w.parts[part] == nil {
		return fmt.Errorf("%s is absent", quote(part))
	}
	r, err := w.parts[part].Open()
	if err != nil {
		return err
	}
	defer r.Close()
	if err := f(r); err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, r)
	return err
}

func (w *workbook) readSheets() error {
	var book struct {
		Properties struct {
			Date1904 bool `xml:"date1904,attr"`
		} `xml:"workbookPr"`
		Calculation struct {
			OnLoad bool `xml:"fullCalcOnLoad,attr"`
		} `xml:"calcPr"`
		Sheets []struct {
			Name  string `xml:"name,attr"`
			State string `xml:"state,attr"`
			ID    string `xml:"id,attr"`
		} `xml:"sheets>sheet"`
	}
	var links struct {
		List []struct {
			ID     string `xml:"Id,attr"`
			Target string `xml:"Target,attr"`
		} `xml:"Relationship"`
	}
	if err := errors.Join(w.decode("xl/workbook.xml", &book), w.decode("xl/_rels/workbook.xml.rels", &links)); err != nil {
		return err
	}
	w.calculatesOnLoad = book.Calculation.OnLoad
	if book.Properties.Date1904 {
		const daysFrom1904 = 24107
		w.epoch = daysFrom1904
	}
	parts := map[string]string{}
	for _, link := range links.List {
		part, absolute := strings.CutPrefix(link.Target, "/")
		if !absolute {
			part = path.Join("xl", part)
		}
		parts[link.ID] = strings.ToLower(part)
	}
	for _, s := range book.Sheets {
		w.sheets = append(w.sheets, sheet{s.Name, parts[s.ID], s.State != "" && s.State != "visible"})
	}
	return nil
}

func (w *workbook) readStrings() error {
	const part = "xl/sharedstrings.xml"
	if w.parts[part] == nil {
		return nil
	}
	return w.read(part, func(r io.Reader) (err error) {
		var text []byte
		tags := newTagScanner(r)
		for err == nil {
			err = tags.next()
			if err == nil && tags.opens && tags.name == "si" {
				text, _, err = tags.content(text[:0])
				w.strings = append(w.strings, cleanString(string(text)))
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		return err
	})
}

func (w *workbook) readStyles() error {
	type numberFormat struct {
		ID   int    `xml:"numFmtId,attr"`
		Code string `xml:"formatCode,attr"`
	}
	var styles struct {
		Custom []numberFormat `xml:"numFmts>numFmt"`
		Cells  []numberFormat `xml:"cellXfs>xf"`
	}
	err := w.decode("xl/styles.xml", &styles)
	custom := map[int]displayKind{}
	for _, f := range styles.Custom {
		custom[f.ID] = displayOfCode(f.Code)
	}
	for _, style := range styles.Cells {
		s, ok := custom[style.ID]
		if !ok {
			s = displayOfID(style.ID)
		}
		w.styles = append(w.styles, s)
	}
	return err
}

// displayOfID knows the built-in formats, the East Asian ones included.
func displayOfID(id int) displayKind {
	switch {
	case slices.Contains([]int{18, 19, 20, 21, 32, 33, 45, 47}, id):
		return asTime
	case id >= 14 && id <= 22, id >= 27 && id <= 36, id >= 50 && id <= 58:
		return asDate
	}
	return asNumber
}

// literals are the parts of a format code that stand for no digit or date part.
var literals = regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]]*\]|general`)

func displayOfCode(code string) displayKind {
	code = strings.ToLower(code)
	elapsed := strings.Contains(code, "[h")
	code = literals.ReplaceAllString(code, "")
	switch {
	case elapsed: // a duration, such as [h]:mm, is a number
	case strings.ContainsAny(code, "yd"):
		return asDate
	case strings.ContainsAny(code, "hs"):
		return asTime
	case strings.Contains(code, "m") && !strings.ContainsAny(code, "0#"):
		return asDate
	}
	return asNumber
}
