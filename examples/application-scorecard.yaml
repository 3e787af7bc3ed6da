# An application model with ratios, a scorecard for each term, and the lender's own grade to beat.
name: application-scorecard
dataset: lending-club

outcome: {column: bad, known_after_months: 12, as_of: 2017-12}
columns: {time: issue_d, id: loan_id, region: addr_state, exposure: loan_amnt}

derive:
  loan_to_income: loan_amnt / annual_inc
  balance_to_income: revol_bal / annual_inc
  file_age: months_between(earliest_cr_line, issue_d)

incumbent: {column: sub_grade, higher: riskier}
segments: {by: term}

features:
  # The grade, the rate and the instalment all follow from the lender's own score.
  exclude: [grade, int_rate, installment, earliest_cr_line]
  encoding: steps
  rules:
    annual_inc: {sign: negative, reason: "Income is low"}
    loan_to_income: {sign: positive, reason: "The loan is large for the income"}
    revol_util: {sign: positive, reason: "Much of the available credit is in use"}
    inq_last_6mths: {sign: positive, reason: "Many recent applications for credit"}
    term: {reason: "The term asked for is long"}

validation: {holdout_months: 6}
scorecard: {round: true}
