package names

import (
	"strings"
	"testing"
)

func TestProtectedGoesByWholeWords(t *testing.T) {
	for want, all := range map[bool]string{
		true:  "SEX AGE MARRIAGE CODE_GENDER DAYS_BIRTH ApplicantAge age_band age2 is_female age_at_loan loan_borrower_age 性别",
		false: "account_age age_of_file LoanAge mortgage average_balance Essex trace percentage x12 dti",
	} {
		for name := range strings.FieldsSeq(all) {
			if Protected(name) != want {
				t.Errorf("Protected(%q) is not %v", name, want)
			}
		}
	}
}
