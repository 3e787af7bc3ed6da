# A monthly probability-of-default model for the generated loan book.
name: consumer-pd
dataset: loans

outcome:
  column: default          # 1 once a loan defaults, 0 after a clean year, blank until then
  known_after_months: 12

columns:
  time: issued
  id: loan_id
  region: region
  audit: [age_band]        # results are broken down by it, and no model may use it

features:
  encoding: steps
  bins: {keep: champion}   # on a server, a retrain changes the champion's bins only for a significant gain
  rules:
    "late_*": {sign: positive, family: delinquency, reason: "Recent payments were late"}
    months_since_late: {sign: negative, family: delinquency, reason: "The last late payment was recent"}
    dti: {sign: positive, family: debt, reason: "Debt is high for the income"}
    utilisation: {sign: positive, family: debt, reason: "Much of the available credit is in use"}
    balance: {family: debt, reason: "Card balances are high"}
    inquiries: {sign: positive, family: credit seeking, reason: "Many recent applications for credit"}
    new_accounts: {sign: positive, family: credit seeking, reason: "Several accounts were opened recently"}
    income: {sign: negative, family: capacity, reason: "Income is low"}
    employed_years: {sign: negative, family: capacity, reason: "Time with the employer is short"}
    history_years: {sign: negative, family: capacity, reason: "Credit history is short"}
    purpose: {reason: "Loans for this purpose are riskier"}
    housing: {reason: "Housing status adds to the risk"}
    promo_count: {family: marketing, reason: "Many promotional offers were taken up"}
    app_logins: {family: marketing}

validation:
  folds: 12
  holdout_months: 3

grid:
  - method: lasso
  - method: elastic_net
    alpha: [0.5]

select:
  max_variables: 10
