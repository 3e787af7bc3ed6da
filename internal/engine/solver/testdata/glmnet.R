# Writes glmnet.json, the expected coefficients: Rscript glmnet.R "$BALLAST_TEST_DATA" > glmnet.json
suppressMessages(library(glmnet))
glmnet.control(epsnr = 1e-14, mxitnr = 200)
data <- commandArgs(TRUE)[1]

one <- function(file, outcome, variables, binary, alpha, lambda, weight = "", penalty = c(), sign = c()) {
  d <- read.csv(file.path(data, file)); d <- d[complete.cases(d[c(outcome, variables)]), ]
  full <- function(given, usual) replace(setNames(rep(usual, length(variables)), variables), names(given), given)
  v <- full(penalty, 1); s <- full(sign, 0)
  # glmnet rescales penalty factors to a mean of 1, so lambda undoes that.
  fit <- glmnet(as.matrix(d[variables]), d[[outcome]], family = if (binary) "binomial" else gaussian(),
    alpha = alpha, lambda = lambda * mean(v), weights = if (weight == "") NULL else d[[weight]], penalty.factor = v,
    lower.limits = ifelse(s > 0, 0, -Inf), upper.limits = ifelse(s < 0, 0, Inf), control = list(thresh = 1e-20, maxit = 1e7))
  numbers <- function(x) paste(sprintf("%.12g", x), collapse = ",")
  sprintf('{"file":"%s","outcome":"%s","weight":"%s","binary":%s,"alpha":%g,"lambda":%g,"variables":["%s"],"penalty":[%s],"sign":[%s],"coefficients":[%s]}',
    file, outcome, weight, tolower(binary), alpha, lambda, paste(variables, collapse = '","'), numbers(v), numbers(s), numbers(as.numeric(coef(fit))))
}

heart <- c("sbp", "tobacco", "ldl", "adiposity", "typea", "obesity", "alcohol", "age")
prostate <- c("lcavol", "lweight", "age", "lbph", "svi", "lcp", "gleason", "pgg45")
loans <- c("loan_amnt", "term", "int_rate", "installment", "annual_inc", "dti", "delinq_2yrs", "inq_last_6mths", "open_acc", "pub_rec", "revol_bal", "revol_util", "total_acc")
cases <- c()
for (alpha in c(1, 0.5, 0)) cases <- c(cases,
  one("papers/SAheart.csv", "chd", heart, TRUE, alpha, 0.02),
  one("papers/SAheart.csv", "chd", heart, TRUE, alpha, 0.01, "age", c(alcohol = 0, ldl = 3), c(obesity = 1, typea = 1)),
  one("papers/prostate.csv", "lpsa", prostate, FALSE, alpha, 0.05),
  one("papers/prostate.csv", "lpsa", prostate, FALSE, alpha, 0.02, "gleason", c(lcp = 0, svi = 0.5), c(age = 1, lbph = -1)),
  one("lending_club.csv", "bad", loans, TRUE, alpha, 0.001),
  one("lending_club.csv", "bad", loans, TRUE, alpha, 0.003, "loan_amnt", c(dti = 0), c(annual_inc = 1)))
cat("[\n", paste(cases, collapse = ",\n"), "\n]\n", sep = "")
