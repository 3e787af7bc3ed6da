# Lasso, ridge and elastic net, tuned and backtested on LendingClub's loans of 2007 to 2011.
name: lending-club
dataset: lending-club

outcome:
  column: bad
  known_after_months: 12   # generous: these outcomes cover each loan's whole life
  as_of: 2017-12

columns: {time: issue_d, id: loan_id, region: addr_state}

features:
  # The first four carry the lender's own score, and the last is a date.
  exclude: [grade, sub_grade, int_rate, installment, earliest_cr_line]

validation: {holdout_months: 6}
