package sqltext

import (
	"fmt"
	"strings"
	"unicode"
)

var dialects = []*Dialect{postgres, duckDB, sqlite, mySQL, sqlServer, spark}

// decimal matches a number as text, within the range of a double.
const decimal = `'^[-+]?([0-9]{1,30}([.][0-9]{0,30})?|[.][0-9]{1,30})([eE][-+]?[0-9]{1,2})?$'`

var postgres = &Dialect{
	Name: "postgres", Title: "Postgres", LongestName: 63,
	quoteName: between(`"`, `"`), quoteText: postgresText,
	castsLiterals: true, double: "float8", text: "text", greatest: "greatest",

	asText:       "{1}::text",
	trim:         `btrim(translate({1}, chr(160), ' '), E' \t\r\n')`,
	normalise:    "normalize({1})",
	asNumber:     "nullif(nullif({2}, '')::float8, 'NaN')",
	asWidened:    "nullif({1}::float8, 'NaN')",
	numberOrNull: "CASE WHEN {1} ~ " + decimal + " THEN {1}::float8 END",
	asDays:       "(({1})::date - DATE '1970-01-01')::float8",
	firstOfMonth: "{1} || '-01'",

	floor: "floor({1})", log: "ln({1})",
	length: "length({1})", left: "left({1}, {2})", right: "right({1}, {2})", position: "strpos({1}, {2})",
	fenceAfter: " OFFSET 0",
}

var duckDB = &Dialect{
	Name: "duckdb", Title: "DuckDB", IgnoresCase: true,
	quoteName: between(`"`, `"`), quoteText: standardText,
	double: "DOUBLE", text: "VARCHAR", greatest: "greatest",

	asText:       "CAST({1} AS VARCHAR)",
	trim:         "trim(replace({1}, chr(160), ' '), ' ' || chr(9) || chr(10) || chr(13))",
	normalise:    "nfc_normalize({1})",
	asNumber:     "nullif(CAST(nullif({2}, '') AS DOUBLE), CAST('NaN' AS DOUBLE))",
	asWidened:    "nullif(CAST({1} AS DOUBLE), CAST('NaN' AS DOUBLE))",
	numberOrNull: "TRY_CAST({1} AS DOUBLE)",
	asDays:       "CAST(CAST(left({1}, 10) AS DATE) - DATE '1970-01-01' AS DOUBLE)",
	firstOfMonth: "{1} || '-01'",

	floor: "floor({1})", log: "ln({1})",
	length: "length({1})", left: "left({1}, {2})", right: "right({1}, {2})", position: "strpos({1}, {2})",
}

// SQLite and MySQL would read any text as some number, and a bad date as a blank. Neither
// can raise an error on request, so these call a function that fails.
const (
	sqliteError = "json_extract('{}', 'cannot be read: ' || {1})"
	mySQLError  = "exp(1000 + length({1}))"
)

var sqlite = &Dialect{
	Name: "sqlite", Title: "SQLite", IgnoresCase: true,
	quoteName: between(`"`, `"`), quoteText: standardText,
	double: "REAL", text: "TEXT", greatest: "max",

	asText: "CAST({1} AS TEXT)",
	trim:   "trim(replace({1}, char(160), ' '), char(32, 9, 10, 13))",
	// Text equals its cast only if it is a number from end to end.
	asNumber:     "CASE WHEN {2} IN ('', 'NaN') THEN NULL WHEN CAST({2} AS REAL) = {2} THEN CAST({1} AS REAL) ELSE " + sqliteError + " END",
	numberOrNull: "CASE WHEN CAST({1} AS REAL) = {1} THEN CAST({1} AS REAL) END",
	asDays: "CASE WHEN {1} GLOB '[0-9][0-9][0-9][0-9]-[01][0-9]-[0-3][0-9]*' " +
		"THEN julianday(substr({1}, 1, 10)) - 2440587.5 ELSE " + sqliteError + " END",
	firstOfMonth: "{1} || '-01'",

	floor: "floor({1})", log: "ln({1})",
	length: "length({1})", left: "substr({1}, 1, {2})", right: "substr({1}, -{2})", position: "instr({1}, {2})",
	fenceAfter: " LIMIT -1 OFFSET 0",
}

var mySQL = &Dialect{
	Name: "mysql", Title: "MySQL", IgnoresCase: true,
	quoteName: between("`", "`"), quoteText: mySQLText,
	double: "DOUBLE", text: "CHAR CHARACTER SET utf8mb4", greatest: "greatest",
	exact: "{1} COLLATE utf8mb4_bin",

	asText: "CAST({1} AS CHAR CHARACTER SET utf8mb4)",
	trim:   "regexp_replace(replace({1}, _utf8mb4 X'C2A0', ' '), '^[[:space:]]+|[[:space:]]+$', '')",
	asNumber: "CASE WHEN {2} REGEXP '^[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]+)?$' THEN CAST({2} AS DOUBLE) " +
		"WHEN {2} NOT IN ('', 'NaN') THEN " + mySQLError + " END",
	numberOrNull: "CASE WHEN {1} REGEXP " + decimal + " THEN CAST({1} AS DOUBLE) END",
	asDays: "CASE WHEN {1} REGEXP '^[0-9]{4}-[01][0-9]-[0-3][0-9]' " +
		"THEN CAST(datediff(left({1}, 10), '1970-01-01') AS DOUBLE) ELSE " + mySQLError + " END",
	firstOfMonth: "concat({1}, '-01')",

	// Without the cast, MariaDB would keep only a few decimals of what is computed from a floor.
	floor: "CAST(floor({1}) AS DOUBLE)", log: "ln({1})",
	length: "char_length({1})", left: "left({1}, {2})", right: "right({1}, {2})", position: "instr({1}, {2})",
	fenceAfter: " LIMIT 9223372036854775807",
}

var sqlServer = &Dialect{
	Name: "sqlserver", Title: "SQL Server", IgnoresCase: true,
	quoteName: between("[", "]"), quoteText: sqlServerText,
	double: "float", text: "nvarchar(4000)", greatest: "greatest",
	exact: "{1} COLLATE Latin1_General_100_BIN2",

	asText:       "CONVERT(nvarchar(4000), {1}, 126)", // the style writes dates as ISO 8601 does
	trim:         "trim(N' ' + nchar(9) + nchar(10) + nchar(13) FROM replace({1}, nchar(160), N' '))",
	asNumber:     "CASE WHEN {2} NOT IN (N'', N'NaN') THEN CAST({1} AS float) END",
	numberOrNull: "TRY_CAST({1} AS float)",
	asDays:       "CAST(datediff(day, CAST('1970-01-01' AS date), CAST(left({1}, 10) AS date)) AS float)",
	firstOfMonth: "{1} + N'-01'",

	floor: "floor({1})", log: "log({1})",
	length: "len({1})", left: "left({1}, {2})", right: "right({1}, {2})", position: "charindex({2}, {1})",
	fenceBefore: " TOP (9223372036854775807)", withComesFirst: true,
}

var spark = &Dialect{
	Name: "spark", Title: "Spark", IgnoresCase: true,
	quoteName: between("`", "`"), quoteText: sparkText,
	double: "DOUBLE", text: "STRING", greatest: "greatest",

	asText: "CAST({1} AS STRING)",
	trim:   `btrim(replace({1}, '\u00A0', ' '), ' \t\r\n')`,
	asNumber: "CASE WHEN {2} NOT IN ('', 'NaN') " +
		"THEN coalesce(try_cast({2} AS DOUBLE), raise_error(concat('not a number: ', {2}))) END",
	numberOrNull: "try_cast({1} AS DOUBLE)",
	asDays: "CASE WHEN {1} IS NOT NULL THEN CAST(unix_date(" +
		"coalesce(try_cast(left({1}, 10) AS DATE), raise_error(concat('not a date: ', {1})))) AS DOUBLE) END",
	firstOfMonth: "concat({1}, '-01')",

	floor: "CAST(floor({1}) AS DOUBLE)", log: "ln({1})",
	length: "length({1})", left: "left({1}, {2})", right: "right({1}, {2})", position: "instr({1}, {2})",
}

// between quotes as the standard does, by doubling the closing mark.
func between(opening, closing string) func(string) string {
	return func(text string) string {
		return opening + strings.ReplaceAll(text, closing, closing+closing) + closing
	}
}

var standardText = between("'", "'")

// postgresText reads the same whatever the server's standard_conforming_strings.
func postgresText(text string) string {
	if strings.Contains(text, `\`) {
		return "E" + standardText(strings.ReplaceAll(text, `\`, `\\`))
	}
	return standardText(text)
}

// mySQLText reads the same whatever the session's sql_mode and character set.
func mySQLText(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return r == '\\' || unicode.IsControl(r) }) {
		return fmt.Sprintf("_utf8mb4 X'%X'", text)
	}
	return "_utf8mb4" + standardText(text)
}

// sqlServerText keeps line breaks out of the query, where a backslash would join lines and GO would
// end the batch, and parts the $( of sqlcmd's variables.
func sqlServerText(text string) string {
	parted := strings.NewReplacer("\n", "' + nchar(10) + N'", "\r", "' + nchar(13) + N'", "$(", "$' + N'(").Replace(standardText(text))
	if parted != standardText(text) {
		return "(N" + parted + ")"
	}
	return "N" + parted
}

// sparkText escapes $ too, since Spark replaces ${name} before it parses a query.
func sparkText(text string) string {
	return "'" + strings.NewReplacer(`\`, `\\`, "'", `\'`, "$", `\u0024`).Replace(text) + "'"
}
