package suggest

import (
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/names"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

// What a column's name suggests.
var (
	identifier = names.HasWords(`(id|uuid|guid|key)$|^id|^(loan|member|customer|client|user|account|app)id$|^sk id`,
		"编号", "账号", "证号")
	serial   = names.HasWords(`(no|nr|number|ref|reference|index)$|^unnamed`, "序号")
	borrower = names.HasWords(`customer|cust|client|borrower|member|obligor|person|user|(customer|client|member|user)id`,
		"客户")
	region   = names.HasWords(`state$|region|province|country`, "省", "地区")
	weight   = names.HasWords(`^sampl(e|ing) weight$`)
	year     = names.HasWords(`year|yr|fy|vintage`, "年份", "年度")
	code     = names.HasWords(`code|cd|naics|sic|mcc|phone|id`, "代码")
	postcode = names.HasWords(`zip|zipcode|postcode|post(al)? code`, "邮编")
	kind     = names.HasWords(`type|status|category|class|segment|channel|purpose|product|education|occupation|industry|season|weekday`,
		"类型", "学历")

	// grouping is what many borrowers share.
	grouping = names.HasWords(`^(store|shop|outlet|site|branch|office|dept|department|dealer|merchant|broker|agent|bank|lender|`+
		`product|sku|item|state|region|district|county|city)( ?(id|no|nr|nbr|num|number|code|key|name))?$`,
		"门店", "网点", "部门", "支行", "分行")

	afterDecision = names.HasWords(`recover(y|ies|ed)|(charged?|chg|writ(e|ten)) ?off|settle(d|ment)|hardship|out prncp|last fico|`+
		`(total|last|next) (pymnt|payment|paid|rec|received|repaid)`, "核销", "回收")
	history = names.HasWords(`prior|prev|previous|past|hist|history|within|bureau|since`, "历史")
)

// maxCodes is the most values that a code may take and still be a category of a binary outcome.
const maxCodes = 60

// canBeCategory reports whether a column's values are few enough, and have rows enough, to be
// fitted one by one. A numeric outcome needs far fewer rows for that than a rare event does.
func (d *draft) canBeCategory(c table.Summary) bool {
	const rowsPerLevel = 10
	filled := d.table.Rows() - c.Missing
	if c.Distinct <= maxCodes {
		return 2*c.Distinct <= filled
	}
	return d.numeric && c.Distinct <= spec.MaxLevels && rowsPerLevel*c.Distinct <= filled
}

// classify gives a column a role or leaves it out, going by its name and summary.
func (d *draft) classify(column *table.Column, c table.Summary) {
	name := c.Name
	filled := d.table.Rows() - c.Missing
	unique := c.Distinct == d.table.Rows()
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
	case names.Protected(name):
		d.decided[name] = true
		d.audit = append(d.audit, remark{name, "likely a protected attribute"})
	case postcode(name):
		d.exclude(name, "a postcode can stand in for a protected attribute")
	case c.Type == table.Date:
		d.exclude(name, "a date: later rows fall outside what was learned")
	case whole && year(name) && least >= 1900 && most < 2200:
		d.exclude(name, "a calendar year: later rows fall outside what was learned")
	case unique && (label && namedAsID || consecutive):
		d.assign("id", name, "different in every row")
	case label && !d.canBeCategory(c) && identifier(name):
		d.exclude(name, "an id")
	case afterDecision(name) && !history(name):
		d.exclude(name, "a suspected leak: by its name, it is known only after the decision")
	case c.Type == table.Number && weight(name):
		d.assign("weight", name, "how many rows each stands for")
	case c.Type == table.Text && region(name) && !names.OfAThing(name) && d.roles["region"].text == "":
		d.assign("region", name, "results are given by region; to predict from it too, name it in features.include")
	case whole && code(name) && c.Distinct > maxCodes && !d.canBeCategory(c):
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
