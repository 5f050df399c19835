# Writes biomarker_follow_up.json: a synthetic cohort with censoring, a competing event and repeated persons, and the
# expected results of a biomarker analysis of it. Run from this directory.
suppressMessages({ library(survey); library(survival); library(metafor); library(lme4); library(clubSandwich) })
set.seed(8)
n <- 240
horizon <- 28
person <- sort(sample(130, n, replace = TRUE))
frailty <- rnorm(130)[person]
age <- round(rnorm(130)[person] + 0.3 * rnorm(n), 3)
marker <- round(frailty + 0.4 * age + 0.4 * rnorm(n), 3)
event_days <- rexp(n, exp(marker + 0.4 * age) / 45)
competing_days <- rexp(n, 1 / 90)
days <- round(pmin(event_days, competing_days, horizon + 1), 4)
cause <- ifelse(event_days < competing_days, 1, 2)
# Half of the patients at risk are censored on day 5, and half of the rest on day 15. The weights are then integers, so
# lme4 can reproduce the weighted likelihood by replicating patients.
censor <- function(day) {
  at_risk <- which(days > day)
  surplus <- head(at_risk, length(at_risk) %% 2)
  days[surplus] <<- day - 0.5
  censored <- sample(setdiff(at_risk, surplus), length(at_risk) %/% 2)
  days[censored] <<- day
  cause[censored] <<- 0
}
censor(5)
censor(15)
y <- as.numeric(cause == 1 & days <= horizon)
batch <- ifelse(frailty + rnorm(n) > 0.3, "A", ifelse(runif(n) < 0.5, "B", "C"))
stay <- rpois(n, exp(1.5 + 0.4 * frailty))
cohort <- data.frame(row = 1:n - 1, person, age, marker, days, cause, batch, stay)
out <- list(data = cohort)
cohort$y <- y

# The patients whose outcome is known, with 1 / G(t-) from the reverse Kaplan-Meier estimator.
add_weights <- function(patients) {
  fit <- survfit(Surv(pmin(days, horizon), cause == 0) ~ 1, patients)
  patients$w <- 1 / stepfun(fit$time, c(1, fit$surv), right = TRUE)(pmin(patients$days, horizon))
  subset(patients, cause != 0)
}
# The variance of a weighted mean, without survey's G / (G - 1).
compute_variance <- function(values, weights, ids) {
  design <- svydesign(~ids, weights = ~weights, data = data.frame(values, weights, ids))
  as.numeric(vcov(svymean(~values, design))) * (1 - 1 / length(unique(ids)))
}
# Kish's size over the design effect of repeated persons.
compute_size <- function(values, patients) {
  effect <- with(patients, compute_variance(values, w, person) / compute_variance(values, w, seq_along(w)))
  sum(patients$w)^2 / sum(patients$w^2) / max(effect, 1)
}
known <- add_weights(cohort)
classes <- list(events = subset(known, y == 1), non_events = subset(known, y == 0))

positive <- sapply(classes, function(d) {
  values <- as.numeric(d$marker >= 0.5)
  c(rate = weighted.mean(values, d$w), size = compute_size(values, d))
})
estimate_ratio <- function(rates) {
  sizes <- positive["size", ]
  ratio <- summary(escalc("RR", ai = rates[1] * sizes[1], n1i = sizes[1], ci = rates[2] * sizes[2], n2i = sizes[2]))
  exp(c(ratio$yi, ratio$ci.lb, ratio$ci.ub))
}
out$likelihood_ratios <- list(positive = estimate_ratio(positive["rate", ]), negative = estimate_ratio(1 - positive["rate", ]))

out$reclassification <- lapply(classes, function(d) {
  gain <- ((d$marker >= 0.5) == d$y) - ((d$age >= 0) == d$y)
  size <- compute_size(gain, d)
  discordant <- size * c(weighted.mean(gain == 1, d$w), weighted.mean(gain == -1, d$w))
  adjusted <- (discordant + 1) / (size + 2) # Bonett and Price
  margin <- qnorm(0.975) * sqrt((sum(adjusted) - diff(adjusted)^2) / (size + 2))
  list(
    interval = c(weighted.mean(gain, d$w), -diff(adjusted) + c(-margin, margin)),
    p_value = 2 * pbeta(0.5, max(discordant), min(discordant) + 1)
  )
})

moments <- sapply(classes, function(d) {
  fit <- cov.wt(cbind(d$marker), d$w)
  c(mean = unname(fit$center), variance = fit$cov[1, 1], size = compute_size(d$marker, d))
})
out$binormal_auc <- with(as.data.frame(t(moments)), {
  d <- -diff(mean) / sqrt(sum(variance))
  se <- sqrt(sum(variance / size) / sum(variance) + d^2 * sum(variance^2 / (size - 1)) / (2 * sum(variance)^2))
  pnorm(d + c(0, -1, 1) * qnorm(0.975) * se)
})

out$rank_correlation <- with(cohort, {
  rho <- cor(marker, stay, method = "spearman")
  u <- c(scale(rank(marker)))
  v <- c(scale(rank(stay)))
  size <- compute_size(u * v - rho * (u^2 + v^2) / 2, data.frame(w = 1, person))
  tanh(atanh(rho) + c(0, -1, 1) * qnorm(0.975) * sqrt((1 + rho^2 / 2) / (size - 3)))
})

out$quartiles <- lapply(classes, function(d) {
  unname(coef(svyquantile(~marker, svydesign(~1, weights = ~w, data = d), 1:3 / 4, qrule = "math", ci = FALSE)))
})

design <- svydesign(~person, weights = ~w, data = known)
fit_model <- function(formula) svyglm(formula, design, family = quasibinomial, control = glm.control(1e-14, 100))
combined <- fit_model(y ~ age + marker)
new <- fitted(combined)
old <- fitted(fit_model(y ~ age))
compute_auc <- function(risk) concordance(y ~ risk, cbind(known, risk), weights = w)$concordance
compute_nri <- function(move) with(known, weighted.mean(move, w * y) - weighted.mean(move, w * (1 - y)))
compute_benefit <- function(risk) with(known, weighted.mean((risk >= 0.3) * (y - (1 - y) * 0.3 / 0.7), w))
se <- sqrt(vcov(combined)[3, 3] * (1 - 1 / length(unique(known$person))))
out$odds_ratio <- unname(exp(coef(combined)[3] + c(0, -1, 1) * qnorm(0.975) * se))
out$gains <- list(
  auc = compute_auc(new) - compute_auc(old), nri = compute_nri((new >= 0.3) - (old >= 0.3)),
  continuous_nri = compute_nri(sign(new - old)), net_benefit = compute_benefit(new) - compute_benefit(old)
)

effective_counts <- sapply(split(cohort, cohort$batch), function(patients) {
  d <- add_weights(patients)
  round(compute_size(d$y, d) * c(weighted.mean(d$y, d$w), weighted.mean(1 - d$y, d$w)))
})
out$batch_p_value <- chisq.test(effective_counts, correct = FALSE)$p.value

samples <- do.call(rbind, lapply(1:n, function(i) {
  day <- c(0, sort(sample(1:4, sample(0:3, 1))))
  slope <- -0.3 + 0.2 * y[i] + 0.3 * rnorm(1)
  data.frame(row = i - 1, day, value = round(marker[i] + slope * day + 0.5 * rnorm(length(day)), 3))
}))
out$samples <- samples
copies <- known[rep(seq_len(nrow(known)), round(known$w)), ]
stopifnot(abs(known$w - round(known$w)) < 1e-9)
copies <- merge(transform(copies, copy = seq_len(nrow(copies))), samples, by = "row")
copies <- copies[order(copies$person, copies$copy), ]
fit <- lmer(value ~ y * day + (day | copy), copies, control = lmerControl("bobyqa", optCtrl = list(rhoend = 1e-10)))
out$trajectory <- list(
  effects = unname(fixef(fit)), std_errors = unname(sqrt(diag(as.matrix(vcovCR(fit, copies$person, "CR0"))))),
  sds = unname(c(attr(VarCorr(fit)$copy, "stddev"), sigma(fit)))
)
jsonlite::write_json(out, "biomarker_follow_up.json", auto_unbox = TRUE, digits = NA, dataframe = "columns")
