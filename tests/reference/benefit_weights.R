# Writes benefit_weights.json: a trial with censoring, competing events and repeated persons. Run from this directory.
suppressMessages({ library(survival); library(sandwich); library(MASS) })
set.seed(8)
n <- 500
horizon <- 28
person <- sort(sample(300, n, TRUE))
frailty <- rnorm(300)[person]
treated <- ifelse(runif(n) < 0.9, rbinom(300, 1, 0.5)[person], rbinom(n, 1, 0.5))  # a few persons are in both arms
x <- round(runif(300, -1, 1)[person] + rnorm(n, 0, 0.3), 2)
eta <- frailty + 0.3 * x - treated * 0.9 * x
times <- cbind(rexp(n, ifelse(treated == 1, 1 / 25, 1 / 90)), rexp(n, exp(eta) / 40), rexp(n, 1 / 120))
days <- ceiling(apply(times, 1, min))
cause <- apply(times, 1, which.min) - 1  # 0 is censored, 1 the event, 2 a competing event and 3 event-free
cause[days > horizon | (days == horizon & cause == 0)] <- 3
d <- data.frame(
  person, treated, x, days = pmin(days, horizon), cause, y = as.numeric(cause == 1), row = seq_len(n),
  level = findInterval(eta + rlogis(n, 0, 0.5), c(-1, 0, 1)), matching = round(exp(rnorm(n, 0, 0.4)), 2)
)
z <- qnorm(0.975)

# The Aalen-Johansen risk of one arm at the horizon, with each cluster's infinitesimal jackknife influence on it.
estimate_risk <- function(rows, cluster, case_weights) {
  arm <- transform(d, w = case_weights)[rows, ]
  fit <- survfit(Surv(days, factor(cause %% 3, 0:2)) ~ 1, arm, weights = w)
  by_row <- numeric(n)
  by_row[rows] <- arm$w * compute_jacobian(function(w) compute_incidence(arm, w), arm$w)
  risk <- tail(fit$pstate[, 2], 1)
  stopifnot(abs(risk - compute_incidence(arm, arm$w)) < 1e-12)
  if (all(arm$w == 1)) stopifnot(abs(sqrt(sum(by_row^2)) - tail(fit$std.err[, 2], 1)) < 1e-8)
  list(risk = risk, influence = rowsum(by_row, d[[cluster]])[, 1])
}
compute_incidence <- function(arm, w) {
  count <- function(is_counted) rowsum(w * is_counted, arm$days)[, 1]
  at_risk <- rev(cumsum(rev(count(TRUE))))
  sum(head(c(1, cumprod(1 - count(arm$cause %in% 1:2) / at_risk)), -1) * count(arm$cause == 1) / at_risk)
}
compute_jacobian <- function(f, w) sapply(seq_along(w), function(i) {
  step <- replace(numeric(length(w)), i, 1e-5)
  (f(w + step) - f(w - step)) / 2e-5
})
estimate_effect <- function(rows, cluster, case_weights = 1) {
  arms <- lapply(0:1, function(arm) estimate_risk(rows & d$treated == arm, cluster, case_weights))
  risks <- sapply(arms, `[[`, "risk")
  influence <- drop(sapply(arms, `[[`, "influence") %*% (c(-1, 1) / (risks * (1 - risks))))
  sizes <- risks * (1 - risks) / sapply(arms, function(arm) sum(arm$influence^2))
  wilson <- mapply(function(p, size) prop.test(p * size, size, correct = FALSE)$conf.int, risks, sizes)
  margins <- abs(wilson - rep(risks, each = 2))
  list(influence = influence, risks = risks, columns = list(
    odds_ratio = exp(diff(qlogis(risks))), ci_lower = exp(diff(qlogis(risks)) - z * sqrt(sum(influence^2))),
    risk_control = risks[1], risk_treated = risks[2],
    risk_difference_lower = diff(risks) - sqrt(margins[1, 2]^2 + margins[2, 1]^2)
  ))
}

# 1 / G(t-) within arm, where outcomes precede censoring at a tie.
compute_ipcw <- function(w) {
  ipcw <- numeric(n)
  for (rows in split(seq_len(n), d$treated)) {
    fit <- survfit(Surv(days + 0.5 * (cause == 0), cause == 0) ~ 1, d[rows, ], weights = w[rows], se.fit = FALSE)
    ipcw[rows] <- (d$cause[rows] != 0) / c(1, fit$surv)[findInterval(d$days[rows], fit$time) + 1]
  }
  w * ipcw
}
weights <- compute_ipcw(rep(1, n))
weight_jacobian <- compute_jacobian(compute_ipcw, rep(1, n))  # [i, k]: the effect of row k on the weight of row i
design <- with(d, cbind(1, x, treated - mean(treated), (treated - mean(treated)) * x))
fit_logistic <- function(columns, w) suppressWarnings(
  glm.fit(design[, columns], d$y, w, family = binomial(), control = list(epsilon = 1e-13))
)
compute_covariance <- function(p, cluster) {
  bread <- solve(crossprod(design, design * weights * p * (1 - p)))
  list(bread = bread, sandwich = crossprod(rowsum(crossprod(weight_jacobian, design * (d$y - p)) %*% bread, d[[cluster]])))
}
full <- fit_logistic(1:4, weights)
null <- fit_logistic(1:3, weights)

summarise <- function(cluster) {
  overall <- estimate_effect(TRUE, cluster)
  groups <- list(B = estimate_effect(d$x >= 0, cluster), NB = estimate_effect(d$x < 0, cluster))
  log_ratio <- log(groups$B$columns$odds_ratio / groups$NB$columns$odds_ratio)
  at_null <- compute_covariance(null$fitted.values, cluster)
  step <- at_null$bread %*% crossprod(design, weights * (d$y - null$fitted.values))

  # The posterior under a N(0, 1) prior, with the log-likelihood divided by the design effect, by quadrature.
  sizes <- table(d$treated)
  events <- sizes * overall$risks
  design_effect <- sum(overall$influence^2) / sum(1 / events + 1 / (sizes - events))
  grid <- seq(-2.9995, 3, 0.001)
  density <- sapply(grid, function(b) {
    logits <- outer(seq(-3, 3, 0.02), c(0, b), `+`)
    dnorm(b) * sum(exp((logits %*% events - log1p(exp(logits)) %*% sizes + 300) / design_effect))
  })
  list(
    all = overall$columns, B = groups$B$columns, NB = groups$NB$columns,
    matched = estimate_effect(TRUE, cluster, d$matching)$columns[1:4],
    ratio_lower = exp(log_ratio - z * sqrt(sum((groups$B$influence - groups$NB$influence)^2))),
    interaction_chi_square = step[4]^2 / at_null$sandwich[4, 4],
    curve_std_error_at_0 = sqrt(compute_covariance(full$fitted.values, cluster)$sandwich[3, 3]),
    posterior_interval = exp(approx(cumsum(density) / sum(density), grid, c(0.025, 0.975), ties = mean)$y)
  )
}
propensity <- ifelse(d$treated == 1, mean(d$treated), 1 - mean(d$treated))
policies <- cbind(d$treated == (d$x >= 0), d$treated == 1, d$treated == 0)
out <- list(
  data = d, by_row = summarise("row"), by_person = summarise("person"),
  log_odds_ratio = unname(full$coefficients[3:4]),
  rule_values = apply(policies, 2, function(follows) weighted.mean(d$y, follows * weights / propensity))
)

# Rao and Scott's correction of the log-rank test, from the score residuals at a hazard ratio of 1.
at_null <- coxph(Surv(days, cause == 1) ~ treated, d, ties = "breslow", init = 0, iter.max = 0)
scores <- residuals(at_null, type = "score")
out$log_rank <- survdiff(Surv(days, cause == 1) ~ treated, d)$chisq / (sum(rowsum(scores, d$person)^2) / sum(scores^2))
subdistribution <- coxph(Surv(ifelse(cause == 2, 1e6, days), cause == 1) ~ treated, d, ties = "breslow", init = 0, iter.max = 0)
scores <- residuals(subdistribution, type = "score")
out$gray_design_effect <- sum(rowsum(scores, d$person)^2) / sum(scores^2)

# An ordinal outcome: the clustered standard error of the log odds ratio, and Brant's test of the arm and x.
ordinal <- polr(factor(level) ~ treated, d, Hess = TRUE, control = list(reltol = 1e-14))
out$ordinal_std_error <- sqrt(vcovCL(ordinal, cluster = d$person, type = "HC0", cadjust = FALSE)[1, 1])
fits <- lapply(1:3, function(k) glm(level >= k ~ treated + x, binomial, d, epsilon = 1e-13))
influence <- do.call(cbind, lapply(fits, function(fit) (estfun(fit) %*% vcov(fit))[, -1]))
contrasts <- kronecker(diff(diag(3)), diag(2))
differences <- contrasts %*% c(sapply(fits, coef)[-1, ])
out$brant <- drop(t(differences) %*% solve(crossprod(rowsum(influence, d$person) %*% t(contrasts)), differences))
jsonlite::write_json(out, "benefit_weights.json", dataframe = "columns", auto_unbox = TRUE, digits = 11)
