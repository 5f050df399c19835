# Writes evaluation.json: a synthetic cohort with censoring, a competing event and repeated persons, and R's estimates
# for it. Run from this directory.
suppressMessages({library(riskRegression); library(prodlim); library(survival); library(sandwich); library(pROC)})
set.seed(14)
person <- rep(1:150, sample(1:3, 150, replace = TRUE))
n <- length(person)
horizon <- 10.5
frailty <- rnorm(150)[person]
x <- round(rnorm(150)[person] + rnorm(n, sd = 0.4), 5)
other <- round(0.6 * x + rnorm(n), 1)
times <- cbind(lost = rexp(n, 1 / 25), event = rexp(n, exp(x + 1.5 * frailty) / 20), competing = rexp(n, 1 / 40))
days <- ceiling(apply(times, 1, min))
cause <- apply(times, 1, which.min) - 1
lp <- -0.7 + x
risk <- plogis(lp)
complete <- as.numeric(times[, "event"] < pmin(horizon, times[, "competing"]))
out <- list(data = list(person = person, x = x, other = other, days = days, cause = cause, complete = complete))

z <- qnorm(0.975) * c(0, -1, 1)
cluster_se <- function(fit, cluster) sqrt(diag(vcovCL(fit, cluster, type = "HC0", cadjust = FALSE)))
fit_glm <- function(formula, d) glm(formula, quasibinomial, d, weights = w, control = glm.control(1e-14, 100))

# Estimates and clustered intervals for the rows of `d`, which has the outcome y and the weights w.
evaluate <- function(d) {
  wald <- function(fit, term) unname(coef(fit)[term] + z * cluster_se(fit, d$person)[term])
  mean_se <- function(values) unname(cluster_se(lm(values ~ 1, weights = d$w), d$person))
  rate <- weighted.mean(d$y, d$w)
  errors <- (d$y - d$risk)^2
  brier <- weighted.mean(errors, d$w)
  persons <- length(unique(d$person))
  ratio <- brier / (rate * (1 - rate))
  # Clopper and Pearson's interval, at Kish's effective size divided by the design effect of persons.
  proportion <- function(hit, counted) {
    part <- d[counted, ]
    fit <- lm(as.numeric(hit[counted]) ~ 1, weights = part$w)
    p <- unname(coef(fit))
    size <- sum(part$w)^2 / sum(part$w^2) / max(1, cluster_se(fit, part$person)^2 / vcovHC(fit, "HC0"))
    c(p, qbeta(0.025, p * size, (1 - p) * size + 1), qbeta(0.975, p * size + 1, (1 - p) * size))
  }
  positive <- d$risk >= 0.3
  list(
    metrics = list(
      calibration_slope = wald(fit_glm(y ~ lp, d), 2),
      calibration_in_the_large = wald(fit_glm(y ~ offset(lp), d), 1),
      oe_ratio = rate / weighted.mean(d$risk, d$w) * exp(z * mean_se(d$y) / rate),
      brier = plogis(qlogis(brier) + z * mean_se(errors) * sqrt(persons / (persons - 1)) / (brier * (1 - brier))),
      ipa = 1 - ratio * exp(-z * mean_se(errors - ratio * (d$y - rate)^2) / brier)
    ),
    rates = list(
      sensitivity = proportion(positive, d$y == 1), specificity = proportion(!positive, d$y == 0),
      ppv = proportion(d$y == 1, positive), npv = proportion(d$y == 0, !positive)
    )
  )
}

# Without censoring. DeLong's placement values are summed by person, with Obuchowski's factor for each class.
out$complete <- evaluate(data.frame(person, lp, risk, y = complete, w = 1))
auc_influence <- function(score) {
  placements <- pROC:::delongPlacements(roc(complete, score, direction = "<", quiet = TRUE))
  scale <- function(values, class) {
    m <- length(unique(person[complete == class]))
    (values - placements$theta) / length(values) * sqrt(m / (m - 1))
  }
  influence <- numeric(n)
  influence[complete == 1] <- scale(placements$X, 1)
  influence[complete == 0] <- scale(placements$Y, 0)
  list(auc = placements$theta, influence = rowsum(influence, person))
}
model <- auc_influence(lp)
comparator <- auc_influence(other)
out$complete$metrics$auc <- model$auc + z * sqrt(sum(model$influence^2))
out$complete$difference <- model$auc - comparator$auc + z * sqrt(sum((model$influence - comparator$influence)^2))

# With censoring: riskRegression's weights and estimates, and survival's cumulative incidence.
followed <- data.frame(person, days, cause, lp, risk)
followed <- followed[order(followed$days, followed$cause == 0), ]
censoring <- ipcw(Surv(days, cause > 0) ~ 1, followed, "marginal", times = horizon, subject.times = followed$days,
                  keep = "times")
followed$w <- with(followed, ifelse(days > horizon, 1 / censoring$IPCW.times, (cause > 0) / censoring$IPCW.subject.times))
followed$y <- with(followed, as.numeric(cause == 1 & days <= horizon))
out$censored <- evaluate(followed[followed$w > 0, ])
score <- Score(list(model = followed$risk), Hist(days, cause) ~ 1, followed, times = horizon, cause = 1,
               summary = "ipa", cens.model = "km", conservative = TRUE)
out$censored$score <- list(auc = score$AUC$score$AUC, brier = score$Brier$score$Brier[2], ipa = score$Brier$score$IPA[2])
fit <- survfit(Surv(days, factor(cause)) ~ 1, id = seq_len(n), influence = TRUE)
at <- match(c(1, 4, 10), fit$time)
std_error <- sqrt(colSums(rowsum(fit$influence.pstate[, at + 1, 2], person)^2))
out$censored$incidence <- list(days = fit$time[at], estimate = fit$pstate[at, 2], std_error = unname(std_error))

# A bootstrap resample of persons written out, so that Score estimates its own censoring weights.
counts <- as.vector(rmultinom(1, 150, rep(1, 150)))[person]
resample <- data.frame(days, cause, risk)[rep(seq_len(n), counts), ]
score <- Score(list(model = resample$risk), Hist(days, cause) ~ 1, resample, times = horizon, cause = 1,
               summary = "ipa", cens.model = "km", se.fit = FALSE)
out$resample <- list(counts = counts, auc = score$AUC$score$AUC, brier = score$Brier$score$Brier[2])

# With follow-up cut at day 5, survfit has no estimate at the horizon.
cut <- survfit(Surv(pmin(days, 5), factor(ifelse(days > 5, 0, cause))) ~ 1)
out$cut <- list(still_at_risk = tail(cut$pstate[, 1], 1))
jsonlite::write_json(out, "evaluation.json", auto_unbox = TRUE, digits = NA)
