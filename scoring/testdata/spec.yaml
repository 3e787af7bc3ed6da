# model.json is this ten-variable card, fitted to the generated loans of `ballast sample`.
name: consumer-pd
outcome: {column: default, known_after_months: 12}
columns: {time: issued, id: loan_id}
features:
  encoding: steps
  include: [amount, purpose, housing, income, employed_years, history_years, dti, utilisation, late_30, inquiries]
  rules:
    "*": {force: true}
    dti: {reason: Debt is high for the income}
    utilisation: {reason: Much of the available credit is in use}
    inquiries: {reason: Many recent applications for credit}
grid: [{method: ridge}]
