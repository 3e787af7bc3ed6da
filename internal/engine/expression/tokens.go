package expression

import (
	"strings"
	"unicode"

	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser/lexer"
)

// foreignOperators are those of other languages, with what to write instead.
var foreignOperators = map[string]string{
	"=":       "write == to compare",
	"&":       "write and",
	"|":       "write or",
	".":       "put a column's name between backticks if it has a dot",
	"..":      "write a range as 1 <= x <= 5",
	"matches": "test text with contains, startsWith or endsWith",
	"let":     "give the value a name as a derived column of its own",
	";":       "a derived column has one expression",
	"::":      "give a column another type in read.types",
}

// checkTokens refuses foreign operators, and comments, since x // 2 would silently mean x.
func (r *reader) checkTokens() {
	tokens, err := lexer.Lex(file.NewSource(r.source))
	if err != nil {
		r.failSyntax(err)
	}
	end := 0
	for i, token := range tokens {
		start := token.From
		if token.Kind == lexer.EOF {
			start = len(r.runes)
		}
		for at := end; at < start; at++ {
			if !unicode.IsSpace(r.runes[at]) {
				r.fail(at, "expressions have no comments; for a whole quotient, write floor(x / y)")
			}
		}
		end = token.To
		if advice, ok := foreignOperators[token.Value]; ok && token.Kind == lexer.Operator {
			r.fail(start, "%s is not an operator here; %s", token.Value, advice)
		}
		if i == 0 {
			continue
		}
		previous := tokens[i-1]
		if previous.Is(lexer.Operator, "<") && token.Is(lexer.Operator, ">") {
			r.fail(previous.From, "<> is not an operator here; write !=")
		}
		followsValue := previous.Kind != lexer.Operator && !previous.Is(lexer.Bracket, "(", "[")
		if followsValue && token.Is(lexer.Identifier, "AND", "OR", "NOT", "IN") {
			r.fail(start, "write %s in lower case", strings.ToLower(token.Value))
		}
	}
}
