# Makes development.json: Rscript tests/reference/development.R, from the repository's root.
suppressMessages({library(glmnet); library(rms)})
set.seed(4)
n <- 400
d <- data.frame(
  age = round(rnorm(n, 60, 15), 1), crp = round(rlnorm(n, 3, 0.7), 1), noise = round(rnorm(n), 2),
  smoker = runif(n) < 0.3, unit = sample(c("a", "b", "c"), n, TRUE, c(0.5, 0.3, 0.2))
)
d$y <- rbinom(n, 1, with(d, plogis(-2 + ((age - 50) / 25)^2 + 0.02 * crp + 0.7 * smoker - 0.9 * (unit == "b"))))
d$weight <- tabulate(sample(n, n, TRUE), n)
d$fold <- sample(rep(1:5, length.out = n))

exact <- glm.control(epsilon = 1e-14, maxit = 100)
# Harrell's quantiles, each on the finest step of 1, 2 or 5 at which five patients round to it.
round_knot <- function(knot, x) {
  if (sum(x == knot) >= 5) return(knot)
  for (step in outer(c(1, 2, 5), 10^(-4:2))) {
    rounded <- round(knot / step) * step
    if (sum(abs(x - rounded) <= step / 2 + 1e-9) >= 5) return(rounded)
  }
}
knots <- lapply(d[c("age", "crp", "noise")], function(x) sapply(unname(quantile(x, c(0.1, 0.5, 0.9))), round_knot, x))
full <- glm(
  y ~ rcs(age, knots$age) + rcs(crp, knots$crp) + rcs(noise, knots$noise) + smoker + unit + I(age * smoker),
  binomial, d, control = exact
)
forward <- step(glm(y ~ 1, binomial, d, control = exact), ~ age + crp + noise + smoker + unit, direction = "forward", trace = 0)
corrected <- validate(lrm(y ~ age + crp + noise + smoker + unit, d, x = TRUE, y = TRUE), B = 4000)[, "index.corrected"]

drawn <- d[d$weight > 0, ]
x <- with(drawn, cbind(age, age^2 / 100, crp, noise, smoker, unit == "b", unit == "c"))
tuned <- function(measure, ...) {
  cv.glmnet(x, drawn$y, weights = drawn$weight, foldid = drawn$fold, family = "binomial", type.measure = measure,
            thresh = 1e-13, maxit = 1e7, ...)
}
penalties <- tuned("auc")$lambda
by_auc <- tuned("auc", lambda = penalties)

jsonlite::write_json(list(
  patients = as.list(d),
  glm = list(estimate = unname(coef(full)), std_error = unname(sqrt(diag(vcov(full))))),
  forward = as.list(coef(forward)),
  corrected = list(auc = corrected[["Dxy"]] / 2 + 0.5, calibration_slope = corrected[["Slope"]], brier = corrected[["B"]]),
  lasso = list(
    penalties = penalties, path = unname(t(as.matrix(coef(by_auc$glmnet.fit)))),
    auc = by_auc$cvm, deviance = tuned("deviance", lambda = penalties)$cvm
  )
), "tests/reference/development.json", auto_unbox = TRUE, digits = 10)
