package suggest

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

var (
	wordBoundaries = regexp.MustCompile(`(\p{Ll})(\p{Lu})|(\pL)(\d)`)
	separators     = regexp.MustCompile(`[^\pL\d]+`)
)

// hasWords returns a test of whether a name has whole words that match the
// pattern, in snake_case or CamelCase, or has one of the Chinese words anywhere.
func hasWords(pattern string, chinese ...string) func(name string) bool {
	whole := regexp.MustCompile(`(^| )(` + pattern + `)( |$)`)
	return func(name string) bool {
		spaced := separators.ReplaceAllString(wordBoundaries.ReplaceAllString(name, "$1$3 $2$4"), " ")
		return whole.MatchString(strings.ToLower(strings.TrimSpace(spaced))) ||
			slices.ContainsFunc(chinese, func(word string) bool { return strings.Contains(name, word) })
	}
}

// What a column's name suggests.
var (
	identifier = hasWords(`(id|uuid|guid|key)$|^id|^(loan|member|customer|client|user|account|app)id$|^sk id`,
		"编号", "账号", "证号")
	serial   = hasWords(`(no|nr|number|ref|reference|index)$|^unnamed`, "序号")
	borrower = hasWords(`customer|cust|client|borrower|member|obligor|person|user|(customer|client|member|user)id`,
		"客户")
	region    = hasWords(`state$|region|province|country`, "省", "地区")
	weight    = hasWords(`^sampl(e|ing) weight$`)
	protected = hasWords(`sex|gender|marital|marriage|married|race|racial|ethnic(ity)?|`+
		`religion|nationality|citizenship|disab(led|ility)|birth|dob`,
		"性别", "年龄", "婚姻", "婚否", "民族", "种族", "宗教", "国籍", "出生")
	age        = hasWords(`age`)
	notAPerson = hasWords(`account|acct|loan|credit|file|line|trade|vehicle|car|` +
		`asset|property|building|business|company|firm|bank|oldest|newest`)
	year     = hasWords(`year|yr|fy|vintage`, "年份", "年度")
	code     = hasWords(`code|cd|naics|sic|mcc|phone|id`, "代码")
	postcode = hasWords(`zip|zipcode|postcode|post(al)? code`, "邮编")
	kind     = hasWords(`type|status|category|class|segment|channel|purpose|product|education|occupation|industry|season|weekday`,
		"类型", "学历")

	afterDecision = hasWords(`recover(y|ies|ed)|(charged?|chg|writ(e|ten)) ?off|settle(d|ment)|hardship|out prncp|last fico|`+
		`(total|last|next) (pymnt|payment|paid|rec|received|repaid)`, "核销", "回收")
	history = hasWords(`prior|prev|previous|past|hist|history|within|bureau|since`, "历史")
)

// maxCodes is the most values that a code may take and still be a category.
const maxCodes = 60

// classify gives a column a role or leaves it out, going by its name and summary.
func (d *draft) classify(column *table.Column, c table.Summary) {
	name := c.Name
	filled := d.table.Rows() - c.Missing
	unique := c.Distinct == d.table.Rows()
	many := c.Distinct > maxCodes || 2*c.Distinct > filled
	least, most, whole := wholeRange(column, c)
	label := c.Type == table.Text || whole
	namedAsID := identifier(name) || serial(name) && filled >= 20
	consecutive := whole && filled >= 20 && most-least+1 == float64(filled)
	switch {
	case d.decided[name]:
	case c.Distinct == 0:
		d.exclude(name, "blank in every row")
	case c.Distinct == 1 && c.Missing == 0:
		d.exclude(name, "the same in every row")
	case protected(name) || age(name) && !notAPerson(name):
		d.decided[name] = true
		d.audit = append(d.audit, remark{name, "likely a protected attribute"})
	case postcode(name):
		d.exclude(name, "a postcode can stand in for a protected attribute")
	case c.Type == table.Date:
		d.exclude(name, "a date: later rows fall outside what was learned")
	case whole && year(name) && least >= 1900 && most < 2200:
		d.exclude(name, "a calendar year: later rows fall outside what was learned")
	case label && many && !unique && identifier(name) && borrower(name):
		d.assign("entity", name, "seems to name a borrower, who is then never on both sides of a fold")
	case unique && (label && namedAsID || consecutive):
		d.assign("id", name, "different in every row")
	case label && many && identifier(name):
		d.exclude(name, "an id")
	case afterDecision(name) && !history(name):
		d.exclude(name, "a suspected leak: by its name, it is known only after the decision")
	case c.Type == table.Number && weight(name):
		d.assign("weight", name, "how many rows each stands for")
	case c.Type == table.Text && region(name) && !notAPerson(name) && d.roles["region"].text == "":
		d.assign("region", name, "results are given by region; to predict from it too, name it in features.include")
	case whole && code(name) && c.Distinct > maxCodes:
		d.exclude(name, "a code whose size means nothing, with too many values ("+words.Whole(c.Distinct)+") for a category")
	}
}

// assign gives a role to the first column that suits it, and leaves out any other.
func (d *draft) assign(role, column, why string) {
	if first, taken := d.roles[role]; taken {
		d.exclude(column, "another "+role+", beside "+first.text)
		return
	}
	d.decided[column] = true
	d.roles[role] = remark{column, why}
}

// wholeRange returns the range of a column of whole numbers.
func wholeRange(column *table.Column, c table.Summary) (least, most float64, whole bool) {
	if c.Type != table.Number || c.Distinct == 0 {
		return 0, 0, false
	}
	fractional := slices.ContainsFunc(column.Floats(), func(v float64) bool { return v > math.Floor(v) })
	return c.Min.(float64), c.Max.(float64), !fractional
}
