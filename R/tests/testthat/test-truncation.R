require_python()
require_that(requireNamespace("survival", quietly = TRUE), "survival")
Surv <- survival::Surv

# Gamma lifetimes, seen only if they outlast their entry, and followed for two units of time.
set.seed(3)
cohort <- data.frame(life = rgamma(500, 3), start = runif(500, 0, 3))
cohort <- transform(cohort[cohort$life > cohort$start, ], stop = pmin(life, start + 2), died = life < start + 2)
times <- with(cohort, Surv(start, stop, died))
delayed <- kde_convex(with(cohort, Surv(start, stop, died)), alpha = 1)

likelihoods <- function(fit) {
  survival <- function(at) pmedde(at, fit, lower.tail = FALSE)
  with(cohort, ifelse(died, dmedde(stop, fit), survival(stop)) / survival(start))
}

test_that("Channing House agrees with the product-limit estimate", {
  # Four columns of boot::channing, the data of Hyde (1980). Ages are in months.
  channing <- read.csv(test_path("fixtures", "channing.csv"))
  women <- subset(channing, sex == "Female" & exit > entry)
  fit <- kde_convex(with(women, Surv(entry, exit, cens)))
  curve <- summary(survival::survfit(Surv(entry, exit, cens) ~ 1, women), times = 12 * c(75, 80, 85, 90, 95))
  ours <- predict(fit, curve$time, "survival")
  expect_true(all(curve$lower < ours & ours < curve$upper))
  expect_output(print(fit), paste0("conditional\\son\\sa\\svalue\\sabove\\s", min(women$entry)))
  # Surv() marks a row whose exit is not after its entry as missing.
  everyone <- suppressWarnings(with(channing, Surv(entry, exit, cens)))
  expect_error(kde_convex(everyone, alpha = 1), "5 of 462 rows.*na.rm = TRUE")
  fit <- kde_convex(everyone, na.rm = TRUE)
  curve <- summary(survival::survfit(everyone ~ 1), times = curve$time)
  ours <- predict(fit, curve$time, "survival")
  expect_true(all(curve$lower < ours & ours < curve$upper))
})

test_that("every way to state delayed entry gives one fit", {
  upper <- with(cohort, ifelse(died, stop, Inf))
  forms <- list(
    with(cohort, right_censored(stop, died, entry = start)), data.frame(times),
    interval_data(cohort$stop, upper, window = list(cohort$start, NULL)),
    interval_data(cohort$stop, upper, window = cbind(cohort$start, Inf))
  )
  for (form in forms) expect_equal(kde_convex(form, alpha = 1)$phi, delayed$phi)
  expect_equal(kde_convex(forms[[1]][1:99, ], alpha = 1)$phi, kde_convex(times[1:99], alpha = 1)$phi)
  expect_equal(delayed$counts[["Truncated"]], nrow(cohort))
  expect_lt(max(abs(pmedde(1:4, delayed) - pgamma(1:4, 3))), 0.06)
})

test_that("truncated fits and mixtures keep their windows", {
  for (fit in list(delayed, convex_mixture(times, 2), select_density(times)$fit)) {
    fit <- reopened(fit)
    expect_true(holds_only_data(fit))
    expect_equal(fitted(fit), likelihoods(fit))
    expect_equal(predict(fit, times, "loglik"), log(likelihoods(fit)))
    expect_equal(sum(predict(fit, type = "loglik")), fit$logLik)
    expect_equal(predict(predictive(fit), type = "loglik"), log(likelihoods(predictive(fit))))
    expect_output(print(summary(fit)), "Truncated.*conditional on a value above")
    write_fit(fit, path <- tempfile())
    expect_equal(read_fit(path)[names(fit) != "state"], fit[names(fit) != "state"])
    expect_equal(fitted(reopened(read_fit(path))), likelihoods(fit))
  }
})

test_that("a truncated mixture has classes and components", {
  mixture <- reopened(convex_mixture(times, 2))
  expect_identical(predict(mixture, times, "class"), predict(mixture, type = "class"))
  parts <- vapply(reopened(mixture$components), function(part) dmedde(2, part), 0)
  expect_equal(dmedde(2, mixture), sum(mixture$proportions * parts))
})

test_that("truncated fits and mixtures are drawn", {
  require_that(requireNamespace("ggplot2", quietly = TRUE), "ggplot2")
  for (fit in list(delayed, convex_mixture(times, 2))) {
    for (which in c("density", "survival", "hazard")) {
      expect_silent(without_a_screen({
        plot(fit, which)
        lines(fit, which)
        print(ggplot2::autoplot(fit, which))
      }))
    }
  }
})

test_that("new rows are scored within their windows", {
  flat <- kde_convex(c(0, 10), alpha = 1)
  expect_equal(predict(flat, Surv(c(2, 5, NA), c(4, 8, 9), c(1, 0, 1)), "loglik"), log(c(1 / 8, 2 / 5, NA)))
  expect_equal(predict(flat, interval_data(3, 4, window = c(2, 6)), "loglik"), log(1 / 4))
  expect_equal(predict(flat, interval_data(3:4, 3:4, window = list(NULL, 5:6)), "loglik"), -log(5:6))
  expect_equal(predict(flat, right_censored(8, 0, entry = 5), "loglik"), log(2 / 5))
})

test_that("selections and comparisons take delayed entry", {
  expect_equal(select_alpha(times, c(0.5, 1), folds = 3)$fit$phi[, 3], cohort$start)
  set.seed(1)
  later <- with(cohort, Surv(2 * start, 2 * stop, died))
  comparison <- compare_densities(times, later, alpha = 1, n_resamples = 99)
  expect_equal(comparison$p.value, 0.01)
  expect_equal(comparison$auc, pbeta(1 / 3, 3, 3), tolerance = 0.1)
})

test_that("bad windows are refused as they are made", {
  expect_error(interval_data(1:3, 4, window = 1:3), "c\\(lo, hi\\)", class = "rdens_error")
  expect_error(interval_data(1:3, 4, window = c(0, NA)), "-Inf or Inf")
  expect_error(interval_data(1:3, 4, window = list(c(0, 9, 0), 5)), "window of row 2")
  expect_error(right_censored(1:3, 1, entry = 1:2), "one length")
  expect_error(right_censored(1:3, 1, entry = "0"), "`entry` holds a character")
  expect_error(kde_convex(right_censored(1:3, 1, entry = c(0, 5, 0))), "first is row 2,")
})

test_that("the arguments of Surv are matched by name", {
  name_of <- function(fit) fit$variables
  fit <- kde_convex(with(cohort, Surv(event = died, time = stop)), alpha = 1)
  expect_identical(predict(fit, cohort), predict(fit, cohort$stop))
  expect_identical(predict(delayed, cohort), predict(delayed, cohort$stop))
  expect_identical(name_of(kde_convex(with(cohort, Surv(event = died, time2 = stop, start)), 1)), "stop")
  expect_identical(name_of(kde_convex(with(expr = survival::Surv(ev = died, stop), cohort), 1)), "stop")
  passed_on <- function(...) kde_convex(Surv(...), 1)
  expect_identical(name_of(passed_on(cohort$stop, cohort$died)), "Surv(...)")
})

test_that("summaries say that a quantile beyond follow-up is not reached", {
  x <- gamma_sample()
  short <- Surv(pmin(x, 2.2), x < 2.2)
  expect_identical(is.na(quantile(survival::survfit(short ~ 1))$quantile), c(`25` = FALSE, `50` = TRUE, `75` = TRUE))
  value_of <- function(result, item) with(as.data.frame(summary(result)), split(value, item))[[item]]
  for (fit in list(kde_convex(short, alpha = 1), convex_mixture(short, 1))) {
    expect_identical(fit$followed, c(-Inf, 2.2))
    expect_output(print(summary(fit)), "Median +not reached")
    expect_identical(value_of(fit, "Median"), NA_character_)
    expect_gt(median(fit), 2.2)
    expect_identical(c(is.na(summary(predictive(fit))[c("25%", "50%", "75%")])), c(FALSE, TRUE, TRUE))
  }
  expect_equal(as.numeric(value_of(delayed, "Median")), median(delayed), tolerance = 1e-5)
  comparison <- compare_densities(short, x, alpha = 1, n_resamples = 0)
  expect_output(print(summary(comparison)), "Upper quartile +not reached")
  expect_identical(is.na(value_of(comparison, "Median")), c(TRUE, FALSE))
  expect_equal(as.numeric(value_of(comparison, "Lower quartile")), rep(quantile(x, 0.25)[[1]], 2), tolerance = 0.05)
  below <- kde_convex(Surv(pmax(x, 4), x > 4, type = "left"), alpha = 1)
  expect_identical(value_of(below, "Median"), NA_character_)
})
