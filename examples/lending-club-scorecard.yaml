# A points scorecard of at most ten variables, with reasons in the lender's words,
# retrained at 02:00 on each month's last day.
name: lending-club-scorecard
dataset: lending-club

outcome: {column: bad, known_after_months: 12, as_of: 2017-12}
columns: {time: issue_d, id: loan_id, region: addr_state}

features:
  exclude: ["*grade", int_rate, installment, earliest_cr_line]
  encoding: woe
  rules:
    annual_inc: {sign: negative, family: capacity, reason: "Income is low"}
    dti: {sign: positive, family: debt, reason: "Debt is high for the income"}
    revol_util: {sign: positive, family: debt, reason: "Much of the available credit is in use"}
    inq_last_6mths: {sign: positive, cuts: [1, 2, 3, 5], reason: "Many recent applications for credit"}
    "pub_rec*": {sign: positive, family: public records, reason: "There is an adverse public record"}

validation: {holdout_months: 6}
grid:
  - method: lasso
select: {max_variables: 10}

scorecard:
  points: 600
  odds: 50
  pdo: 20
  grades:
    - {name: prime, below: 0.08}
    - {name: near prime, below: 0.16}
    - {name: subprime, below: 0.32}
    - {name: decline}

schedule: {cron: "0 2 L * *", zone: America/Los_Angeles}
