# Makes development_censoring.json: Rscript tests/reference/development_censoring.R, from the repository's root.
suppressMessages({library(survival); library(sandwich); library(glmnet)})
set.seed(7)
horizon <- 28
person <- sort(c(1:240, sample(240, 120, TRUE)))
n <- length(person)
frailty <- rnorm(240)[person]
d <- data.frame(
  person = person, site = c("a", "b", "c")[person %% 3 + 1],
  age = round(rnorm(240, 60, 12)[person] + runif(n), 1), crp = round(rlnorm(n, 3, 0.6), 1),
  protein = round((rnorm(n) + frailty) * 64) / 64  # exact in single precision
)
d$protein[sample(n, 40)] <- NA
times <- cbind(
  rexp(n, ifelse(d$site == "a", 0.05, 0.015)),
  rexp(n, 0.018 * exp(0.04 * (d$age - 60) + 0.02 * (d$crp - 24) + frailty)),
  rexp(n, 0.01)
)
d$days <- round(apply(times, 1, min), 6)
d$cause <- apply(times, 1, which.min) - 1  # 0 censored, 1 the event, 2 a competing event
d$y <- as.numeric(d$days <= horizon & d$cause == 1)

# 1 / G(t-) for a known outcome, with G the Kaplan-Meier curve of censoring among these rows.
add_weights <- function(rows) {
  is_censored <- rows$cause == 0 & rows$days <= horizon
  days <- pmin(rows$days, horizon)
  curve <- survfit(Surv(days, is_censored) ~ 1)
  rows$w <- (!is_censored) / stepfun(curve$time, c(1, curve$surv), right = TRUE)(days)
  rows[!is_censored, ]
}
fit_glm <- function(rows, formula = y ~ age + crp) {
  glm(formula, quasibinomial, rows, weights = w, control = glm.control(epsilon = 1e-14, maxit = 100))
}
summarise_glm <- function(rows, ...) {
  fit <- fit_glm(rows, ...)
  covariance <- vcovCL(fit, cluster = rows$person, type = "HC0", cadjust = FALSE)
  list(estimate = unname(coef(fit)), std_error = unname(sqrt(diag(covariance))))
}

known <- add_weights(d)
incidence <- summary(survfit(Surv(days, factor(cause)) ~ 1, d), times = horizon)$pstate[2]
balanced <- transform(known, w = w * 0.5 / ifelse(y == 1, incidence, 1 - incidence))
site_logits <- numeric(n)
for (site in unique(d$site)) {
  site_logits[d$site == site] <- predict(fit_glm(add_weights(d[d$site != site, ])), d[d$site == site, ])
}
site_a <- add_weights(d[d$site == "a", ])
site_a$risk <- predict(fit_glm(add_weights(d[d$site != "a", ])), site_a, type = "response")
lasso <- glmnet(cbind(known$age, known$crp), known$y, "binomial", known$w, thresh = 1e-13)

jsonlite::write_json(list(
  patients = as.list(d), incidence = incidence, n_known = nrow(known),
  glm = summarise_glm(known), balanced = summarise_glm(balanced),
  unweighted = summarise_glm(transform(d, w = 1)),
  omics = summarise_glm(add_weights(d[!is.na(d$protein), ]), y ~ age + crp + protein),
  site_logits = site_logits, mean_ages = sapply(1:0, function(level) with(known[known$y == level, ], weighted.mean(age, w))),
  site_a = with(site_a, list(brier = weighted.mean((y - risk)^2, w), oe_ratio = sum(w * y) / sum(w * risk))),
  lasso = list(penalties = lasso$lambda, path = unname(t(as.matrix(coef(lasso)))))
), "tests/reference/development_censoring.json", auto_unbox = TRUE, digits = 10, na = "null")
