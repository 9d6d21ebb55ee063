require_python()

test_that("a formula gives the quantiles of the true model, and keeps them when saved", {
  set.seed(1)
  d <- data.frame(x = runif(600, 1, 9), g = sample(c("a", "b"), 600, TRUE), w = 2)
  d$y <- rnorm(600, log(d$x) + 2 * (d$g == "b"), 0.5)
  fit <- kde_convex(y ~ log(x) + g, d)
  new <- data.frame(x = c(2, 8), g = c("b", "a"))
  quantiles <- predict(fit, new, "quantile", at = c(0.1, 0.9))
  expect_lt(max(abs(quantiles - outer(log(new$x) + c(2, 0), qnorm(c(0.1, 0.9), 0, 0.5), "+"))), 0.2)
  expect_equal(predict(reopened(fit), new, "quantile", at = c(0.1, 0.9)), quantiles)
  expect_equal(sum(predict(fit, type = "loglik", at = d$y)), c(logLik(fit)))
  expect_true(verify_fit(fit))
  expect_gt(ks.test(residuals(fit), "pnorm")$p.value, 0.01)
  expect_equal(dim(simulate(fit, 3, newdata = new)), c(2, 3))
  expect_output(print(summary(fit)), "log\\(x\\): +location")
  expect_equal(nobs(kde_convex(y ~ x, data = d, freq_weights = w, atoms = numeric(0))), 1200)
  write_fit(fit, path <- tempfile())
  expect_equal(predict(read_fit(path)), predict(fit))
  expect_error(predict(fit, data.frame(x = 2, g = "c")), "never saw", class = "rdens_error")
  expect_error(predict(fit, data.frame(x = NA_real_, g = "a")), "missing in row 1")
  expect_error(predict(fit, new, "quantile"), "needs `at`")
  expect_error(predict(fit, data.frame(g = "a")), "cannot be computed")
  expect_error(qmedde(0.5, fit), "use predict")
  expect_error(bootstrap_fit(fit, nobs, source = "smooth"), "resamples its rows")
  expect_error(kde_convex(y ~ x, d, scale = "log"), "leave out `scale`")
  expect_error(kde_convex(y ~ 1, d), "some covariates")
  expect_error(kde_convex(d$y, data = d), "goes with a formula")
})

test_that("Surv on the left follows Kaplan and Meier in each group", {
  require_that(requireNamespace("survival", quietly = TRUE), "survival")
  formula <- survival::Surv(time, status) ~ rx
  colon <- subset(survival::colon, etype == 1)
  fit <- kde_convex(formula, colon)
  steps <- summary(survival::survfit(formula, colon), times = 1500)$surv
  expect_lt(max(abs(predict(fit, data.frame(rx = levels(colon$rx)), "survival", at = 1500) - steps)), 0.05)
  for (which in c("centiles", "survival", "hazard", "pit", "residuals")) {
    expect_identical(without_a_screen(plot(fit, "rx", which)), fit)
  }
})

test_that("a factor on the left gives the chance of each level", {
  fit <- kde_convex(Species ~ ., iris)
  chances <- predict(fit)
  expect_equal(rowSums(chances), rep(1, 150))
  expect_gt(mean(predict(fit, type = "mode") == iris$Species), 0.95)
  expect_identical(levels(simulate(fit)$sim_1), levels(iris$Species))
})
