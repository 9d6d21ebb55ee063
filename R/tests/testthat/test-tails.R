require_python()
x <- gamma_sample()
fit <- kde_convex(x, alpha = 1)
flat <- kde_convex(c(0, 10), alpha = 1)

test_that("the expectations of a uniform density are their closed forms", {
  expect_equal(expected_value(flat, function(x, power) x^power, power = 2), 100 / 3)
  expect_equal(expected_value(flat, "exp"), expm1(10) / 10)
  expect_lt(abs(expected_value(flat, function(x) x > 6) - 0.4), 1e-4)
  expect_equal(expected_shortfall(flat), 9.75)
  expect_equal(expected_shortfall(flat, c(a = 0.5, b = NA)), c(a = 7.5, b = NA))
  expect_equal(restricted_mean(flat, c(4, 20, Inf, NA)), c(3.2, 5, 5, NA))
  expect_identical(restricted_mean(flat, numeric()), numeric())
})

test_that("expectations count point masses, and work on every distribution of one variable", {
  expect_equal(expected_value(kde_convex(c(0, 0, 2, 6), alpha = 1, atoms = 0), function(x) x + 1), 3)
  shares <- kde_convex(rep(0:2, c(20, 50, 30)), alpha = 1, step = 1)
  expect_equal(expected_value(shares, factorial), 1.3, tolerance = 1e-6)
  for (law in list(predictive(fit), smoothed(fit), convex_mixture(faithful$eruptions))) {
    expect_equal(expected_value(law, cos), integrate(function(x) cos(x) * dmedde(x, law), -Inf, Inf)$value, tolerance = 1e-3)
    expect_equal(expected_shortfall(law, 0.9), 10 * integrate(qmedde, 0.9, 1, law)$value, tolerance = 1e-3)
  }
  expect_equal(restricted_mean(fit, 3), integrate(pmedde, 0, 3, fit, FALSE)$value, tolerance = 1e-4)
})

test_that("the function is called once, on the points that Python uses", {
  calls <- 0
  value <- expected_value(predictive(fit), function(x) {
    calls <<- calls + 1
    x > 3
  })
  expect_identical(calls, 1)
  write_fit(predictive(fit), path <- tempfile())
  in_python <- reticulate::import("rdens")$load(path)$expect(reticulate::py_eval("lambda x: x > 3"))
  expect_equal(value, in_python, tolerance = 1e-12)
})

test_that("bad requests for expectations are refused", {
  expect_error(expected_value(flat, function(x) max(x - 6, 0)), "Vectorize", class = "rdens_TypeError")
  expect_error(expected_value(flat, function(x) stop(errorCondition("mine", class = "own"))), class = "own")
  expect_error(expected_shortfall(flat, 95), "level", class = "rdens_error")
  plane <- kde_convex(trees[1:2], alpha = 1)
  expect_error(expected_value(plane, sqrt), "one dimension", class = "rdens_error")
  expect_error(restricted_mean(plane, 1), "one dimension", class = "rdens_error")
})

test_that("the hazard has intervals, and an interval that the data cannot close is open", {
  truth <- dgamma(2:4, 3) / pgamma(2:4, 3, lower.tail = FALSE)
  ends <- confint(fit, 2:4, type = "hazard")
  expect_true(all(ends[, 1] < truth & truth < ends[, 2] & ends[, 2] < 3 * ends[, 1]))
  expect_equal(predict(fit, 2:4, "hazard", "confidence")[, -1], ends, ignore_attr = TRUE)
  short <- kde_convex(right_censored(pmin(x, 2.2), x < 2.2), alpha = 1)
  expect_identical(confint(short, 0.9, type = "quantile")[[2]], Inf)
})

test_that("tail_index sets the power of the tails, and is kept", {
  for (source in list(fit, convex_mixture(faithful$eruptions))) {
    law <- reopened(predictive(source, tail_index = 1.5))
    expect_equal(diff(log10(pmedde(c(1e6, 1e7), law, lower.tail = FALSE))), -1.5, tolerance = 1e-4)
    write_fit(law, path <- tempfile())
    expect_equal(read_fit(path), law)
  }
  expect_identical(expected_shortfall(predictive(fit, 1)), Inf)
  expect_error(predictive(fit, -1), "tail_index", class = "rdens_error")
})

test_that("by default the tails are fitted to the data", {
  set.seed(2)
  pareto <- kde_convex(runif(2000)^(-1 / 1.5))
  law <- reopened(predictive(pareto))
  expect_equal(qmedde(0.999, law), 1000^(1 / 1.5), tolerance = 0.3)
  expect_gt(dmedde(1e6, law), 10 * dmedde(1e6, predictive(pareto, 3)))
})

test_that("predictive distributions that version 0.2.0 saved keep their tails", {
  for (saved in readRDS(test_path("fixtures", "predictive-0.2.0.rds"))) {
    expect_equal(dmedde(saved$at, saved$law, log = TRUE), saved$log_density)
    write_fit(saved$law, path <- tempfile())
    expect_equal(dmedde(saved$at, read_fit(path), log = TRUE), saved$log_density)
  }
})
