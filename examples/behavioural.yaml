# A behavioural scorecard, on the generated monthly panel that `ballast sample --book panel` writes.
name: card-behaviour
dataset: panel

outcome:
  event: days_late >= 90     # a row is bad if this holds in one of its account's next 12 months
  within_months: 12
  ended: status == "paid"    # an account that is repaid first is good

columns:
  time: month
  entity: account
  id: account                # so that scores name the account
  region: region

derive:
  utilisation: balance / credit_limit
  utilisation_6m: mean_last(utilisation, 6)
  worst_days_late_12m: max_last(days_late, 12)
  cash_6m: mean_last(cash_withdrawal, 6)
  share_paid: payment / lag(balance, 1)

features:
  include: [days_late, worst_days_late_12m, utilisation, utilisation_6m, cash_6m, share_paid, months_on_book]
  encoding: woe
  rules:
    days_late: {cuts: [30, 60], reason: "Payments are overdue"}
    worst_days_late_12m: {sign: positive, reason: "Payments were late in the last year"}
    "utilisation*": {sign: positive, family: utilisation, reason: "Much of the credit limit is in use"}
    cash_6m: {sign: positive, reason: "Cash is often withdrawn"}
    share_paid: {sign: negative, reason: "Little of the last balance was paid"}
    months_on_book: {reason: "The account is young"}

validation:
  folds: 5
  holdout_months: 6

grid:
  - method: lasso
