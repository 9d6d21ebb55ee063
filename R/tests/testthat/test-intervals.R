require_python()
require_that(requireNamespace("survival", quietly = TRUE), "survival")
Surv <- survival::Surv
lung <- survival::lung

test_that("a Surv object gives the censored fit", {
  fit <- kde_convex(Surv(lung$time, lung$status), alpha = 0.5)
  expect_identical(fit$variables, "lung$time")
  expect_equal(median(fit), 310, tolerance = 0.06)
  curve <- summary(survival::survfit(Surv(time, status) ~ 1, lung), times = c(180, 365, 730))
  expect_lt(max(abs(pmedde(curve$time, fit, lower.tail = FALSE) - curve$surv)), 0.04)
  expect_equal(kde_convex(right_censored(lung$time, lung$status == 2), alpha = 0.5)$logLik, fit$logLik)
  expect_equal(kde_convex(data.frame(days = Surv(lung$time, lung$status)), alpha = 0.5)$logLik, fit$logLik)
  expect_equal(sum(log(fitted(fit))), fit$logLik)
  expect_identical(kde_convex(with(lung, survival::Surv(time, status)))$variables, "time")
  expect_setequal(fit$counts, c(165, 63))
  expect_error(predict(fit), "give `newdata`")
})

test_that("each kind of Surv is read as its intervals", {
  time <- c(1, 2, 4, 5, 7, 9)
  seen <- c(1, 0, 1, 1, 0, 1)
  expect_equal(kde_convex(Surv(time, seen, type = "left"), 1)$phi[, 1:2], cbind(ifelse(seen, time, -Inf), time), ignore_attr = TRUE)
  lower <- c(NA, 1, 2, 4, 5, 7)
  upper <- c(2, 1, 3, 6, NA, 8)
  ends <- cbind(replace(lower, 1, -Inf), replace(upper, 5, Inf))
  expect_equal(kde_convex(Surv(lower, upper, type = "interval2"), 1)$phi[, 1:2], ends)
  expect_equal(kde_convex(interval_data(ends[, 1], ends[, 2])[-2, ], 1)$phi[, 1:2], ends[-2, ])
})

test_that("other kinds of Surv are refused by name", {
  expect_error(kde_convex(Surv(1:4, 3:6, factor(c("none", "a", "b", "a")))), '"mcounting"', class = "rdens_error")
  expect_error(kde_convex(Surv(1:4, factor(c("none", "a", "b", "a")))), '"mright"')
  expect_error(medde(Surv(1:4, rep(1, 4))), "give intervals to kde_convex")
  expect_error(kde_convex(data.frame(a = 1:4, b = Surv(1:4, rep(1, 4)))), "holds a Surv")
  expect_error(dmedde(Surv(1:4, rep(1, 4)), kde_convex(1:4)), "holds a Surv")
})

test_that("a histogram is its bins and their counts", {
  bars <- hist(precip, plot = FALSE)
  fit <- kde_convex(bars, 1)
  expect_identical(list(fit$variables, nobs(fit)), list("precip", 70))
  expect_equal(fit$logLik, sum(bars$counts * log(diff(pmedde(bars$breaks, fit)))))
  expect_equal(kde_convex(binned_data(bars$counts, bars$breaks), 1)$logLik, fit$logLik)
  expect_equal(rounded_data(c(10, 20), 10)$lower, c(5, 15))
})

test_that("bad intervals are refused as they are made", {
  expect_error(interval_data(c(1, 5), c(2, 3)), "the first is row 2,")
  expect_error(right_censored(1:3, c(1, 2, 2)), "status == 2")
  expect_error(binned_data(1:3, 1:3), "k \\+ 1")
  expect_error(kde_convex(Surv(c(1, 2, NA, 4), rep(1, 4))), "na.rm = TRUE")
})
