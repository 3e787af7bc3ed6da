package formats

import (
	"bytes"
	"regexp"

	"github.com/ballast-risk/ballast/internal/engine/usererr"
)

const (
	unpack  = "unpack it, or compress the one file with gzip or zstd"
	export  = "export the table as CSV or Parquet"
	fromSAS = "export it with PROC EXPORT as CSV, with a format such as YYMMDD10. on its dates"
)

// sasMagic follows twelve zero bytes at the start of a SAS data set.
const sasMagic = "\xc2\xea\x81\x60\xb3\x14\x11\xcf\xbd\x92\x08\x00\x09\xc7\x31\x8c"

// refusedFormats are recognised only to be refused by name, since they would be misread as text.
var refusedFormats = []struct {
	name, remedy string
	matches      func(start []byte) bool
}{
	{
		"an old (.xls) or password-protected workbook", "save it as .xlsx without a password, or as CSV",
		startsWith("\xd0\xcf\x11\xe0"),
	},
	{"a SAS data set (SAS7BDAT)", fromSAS, hasAt(12, sasMagic)},
	{"a SAS transport file (XPORT)", fromSAS, startsWith("HEADER RECORD*******LIB")},
	{"a SAS transport file (CPORT)", fromSAS, startsWith("**COMPRESSED** ")},
	{"an SPSS file", export, startsWith("$FL2@(#)", "$FL3@(#)")},
	{"a Stata file", export, startsWith("<stata_dta>")},
	{"an R data file", export, startsWith("X\n\x00\x00\x00", "RDX2\n", "RDX3\n")},
	{"a Python pickle", export, startsWith("\x80\x02", "\x80\x03", "\x80\x04\x95", "\x80\x05\x95")},
	{"an Arrow or Feather file", export, startsWith("ARROW1\x00", "FEA1\x00")},
	{"an Avro file", export, startsWith("Obj\x01")},
	{"an ORC file", export, regexp.MustCompile(`^ORC[^\n]{0,16}\x00`).Match},
	{"an HDF5 file", export, startsWith("\x89HDF\r\n")},
	{"an SQLite database", export, startsWith("SQLite format 3\x00")},
	{"a PDF document", export, startsWith("%PDF-")},
	{"JSON or JSON lines", export, regexp.MustCompile(`^\x{feff}?\s*(\[\s*)?\{\s*"[^\n]*"\s*:|^\x{feff}?\s*\[\s*\[`).Match},
	{"XML or HTML", export, regexp.MustCompile(`(?i)^\x{feff}?\s*<(\?xml|!doctype|html|table)[\s>]`).Match},
	{"a tar archive", unpack, hasAt(257, "ustar\x00", "ustar  \x00")},
	{"a 7z archive", unpack, startsWith("7z\xbc\xaf\x27\x1c")},
	{"a RAR archive", unpack, startsWith("Rar!\x1a\x07")},
	{"compressed with bzip2", unpack, regexp.MustCompile(`^BZh[1-9]1AY&SY`).Match},
	{"compressed with xz", unpack, startsWith("\xfd7zXZ\x00")},
	{"compressed with LZ4", unpack, startsWith("\x04\x22\x4d\x18")},
	{"compressed with Snappy", unpack, hasAt(4, "sNaPpY")},
	{"compressed twice", "unpack it once", isCompressed},
}

func refuseByName(start []byte) error {
	for _, f := range refusedFormats {
		if f.matches(start) {
			return usererr.InvalidFile.Errorf("", "the file is %s, which Ballast does not read; %s", f.name, f.remedy)
		}
	}
	return nil
}

func startsWith(magics ...string) func([]byte) bool { return hasAt(0, magics...) }

// hasAt matches the files that have one of the magic strings at an offset.
func hasAt(offset int, magics ...string) func([]byte) bool {
	return func(start []byte) bool {
		for _, magic := range magics {
			if bytes.HasPrefix(start[min(offset, len(start)):], []byte(magic)) {
				return true
			}
		}
		return false
	}
}
