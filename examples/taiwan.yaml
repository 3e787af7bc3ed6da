# Undated data: stratified folds and a random holdout. Protected attributes
# break down the results and stay out of the model.
name: taiwan-cards

read:
  types: {EDUCATION: text}   # codes, not quantities

outcome: {column: default payment next month}
columns:
  id: ID
  audit: [SEX, AGE, MARRIAGE]

features:
  clip: 0.01
  rules:
    "PAY_?": {sign: positive, family: arrears}
    "PAY_AMT*": {family: payments}
    "BILL_AMT*": {family: balances}

validation: {folds: 5, holdout_fraction: 0.2}
grid:
  - method: [lasso, unpenalized]
