package usererr

import (
	"net/url"
	"regexp"
	"slices"
)

// Setting is something that a message asks the user to set or to look at.
//
// A message writes it between backticks as the API's query would: `date_order`, or
// `mode=append` with the value to give. It stands in the text, not beside it, so that
// it survives wherever only text does: in a stored notice, a failed run or a wrapped error.
// Users' own text must be quoted with %q, and is then never taken for a setting.
type Setting struct {
	Name  string `json:"name"`
	Value string `json:"value,omitempty" doc:"The value to give, where only one will do."`
}

// String writes the setting for a message.
func (s Setting) String() string {
	if s.Value == "" {
		return "`" + s.Name + "`"
	}
	return "`" + s.Name + "=" + url.QueryEscape(s.Value) + "`"
}

// quotedOrSetting matches a quoted string, or a setting's name and value.
var quotedOrSetting = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|` + "`([a-z][a-z0-9_.]*)(?:=([^`\\s]+))?`")

// NameSettings returns the message with each setting called what name calls it, such as
// a command's flag or a form's label. Where name returns "", the setting stays as written.
func NameSettings(message string, name func(Setting) string) string {
	return quotedOrSetting.ReplaceAllStringFunc(message, func(written string) string {
		match := quotedOrSetting.FindStringSubmatch(written)
		value, err := url.QueryUnescape(match[2])
		if match[1] == "" || err != nil {
			return written
		}
		if named := name(Setting{Name: match[1], Value: value}); named != "" {
			return named
		}
		return written
	})
}

// Settings lists the settings that a message refers to, each once.
func Settings(message string) []Setting {
	var all []Setting
	NameSettings(message, func(s Setting) string {
		if !slices.Contains(all, s) {
			all = append(all, s)
		}
		return ""
	})
	return all
}
