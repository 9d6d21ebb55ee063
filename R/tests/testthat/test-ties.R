require_python()
x <- gamma_sample()
set.seed(5)
counts <- rpois(2000, 3)
discrete <- kde_convex(counts)
is_whole <- function(values) all(values == round(values))

test_that("counts give a discrete fit, whose functions agree with its pmf", {
  fit <- reopened(discrete)
  masses <- predict(fit, 0:40, "pmf")
  expect_identical(fit$step, 1)
  expect_lt(max(abs(masses - dpois(0:40, 3))), 0.02)
  expect_equal(sum(masses), 1)
  expect_equal(pmedde(0:40 + 0.5, fit), cumsum(masses))
  expect_equal(mean(fit), sum(0:40 * masses))
  expect_equal(predict(fit, 2, "hazard"), masses[3] / sum(masses[-(1:2)]))
  expect_identical(qmedde(c(0.1, 0.5, 0.9), fit), qpois(c(0.1, 0.5, 0.9), 3))
  expect_identical(predict(fit, c(a = -1, b = 2.5, c = NA), "pmf"), c(a = 0, b = 0, c = NA))
  expect_identical(as.function(fit, "pmf")(0:40), masses)
  expect_equal(as.numeric(logLik(fit)), sum(log(masses[counts + 1])))
})

test_that("a step makes a named model discrete, and 0 keeps the bare call continuous", {
  # These shares are log-concave, so they are their own fit.
  fit <- kde_convex(rep(c(0, 0.5, 1), c(20, 50, 30)), alpha = 1, step = 0.5)
  expect_equal(predict(fit, c(0, 0.5, 1), "pmf"), c(0.2, 0.5, 0.3), tolerance = 1e-6)
  expect_identical(fit$step, 0.5)
  expect_identical(whatever_the_misfit(kde_convex(counts, alpha = 1))$step, 0)
  for (fit in list(kde_convex(counts, step = 0, atoms = numeric(0)), select_density(counts, step = 0, atoms = numeric(0))$fit)) {
    expect_identical(c(fit$step, predict(fit, 3, "pmf")), c(0, 0))
  }
  expect_error(kde_convex(c(1, 2, 2.5, 4), step = 1), "2.5 is not a whole number of steps", class = "rdens_error")
  expect_error(kde_convex(counts, step = -1), "or NULL")
  expect_error(kde_convex(counts, step = "1"), "`step` holds a character")
})

test_that("atoms are found, named or forbidden", {
  zeros <- c(rep(0, 50), x)
  fitters <- list(kde_convex, function(...) select_density(...)$fit, convex_mixture)
  for (fitter in fitters) {
    found <- reopened(fitter(zeros))
    expect_equal(c(found$atoms, found$atom_masses, predict(found, 0:1, "pmf")), c(0, 0.2, 0.2, 0))
    expect_null(whatever_the_misfit(fitter(zeros, atoms = numeric(0)))$atoms)
    expect_equal(fitter(c(x, 3, 3), atoms = 3)$atom_masses, 2 / 202)
    expect_equal(fitter(c(zeros, 3), atoms = c(3, 0))$atom_masses, c(50, 1) / 251)
  }
  expect_equal(dmedde(2, kde_convex(zeros, alpha = 1, atoms = 0)), 0.8 * dmedde(2, kde_convex(x, alpha = 1)))
  expect_error(kde_convex(x, atoms = 99), "no exact value", class = "rdens_error")
})

test_that("the score is a log-probability where there is one, and a log-density elsewhere", {
  require_that(requireNamespace("survival", quietly = TRUE), "survival")
  flat <- kde_convex(c(0, 0, 2, 6), alpha = 1, atoms = 0) # a half at 0, and a half uniform from 2 to 6
  expect_equal(predict(flat, c(0, 3, 7, NA), "loglik"), log(c(1 / 2, 1 / 8, 0, NA)))
  expect_equal(predict(flat, interval_data(c(-1, 3, 3), c(4, 3, 5)), "loglik"), log(c(3 / 4, 1 / 8, 1 / 4)))
  times <- survival::Surv(c(3, 3, NA), c(1, 0, 1))
  expect_equal(predict(flat, times, "loglik"), log(c(1 / 8, 3 / 8, NA)))
  expect_identical(predict(flat, data.frame(times), "loglik"), predict(flat, times, "loglik"))
  expect_error(predict(flat, times, "pmf"), "holds a Surv")
  censored <- kde_convex(right_censored(pmin(x, 5), x < 5), alpha = 1)
  expect_equal(sum(predict(censored, type = "loglik")), censored$logLik)
  plane <- kde_convex(trees[1:2], alpha = 1)
  expect_equal(predict(plane, trees[2:1], "loglik"), log(fitted(plane)))
  expect_error(predict(plane, times, "loglik"), "needs one dimension")
})

test_that("draws from a discrete fit are whole, and follow its pmf", {
  set.seed(1)
  for (fit in list(discrete, kde_convex(counts, alpha = 1, step = 1), convex_mixture(counts), predictive(discrete))) {
    draws <- rmedde(5000, fit)
    expect_true(is_whole(c(draws, simulate(fit, n = 50)$sim_1)))
    expect_lt(max(abs(tabulate(draws + 1, 8) / 5000 - dpois(0:7, 3))), 0.03)
  }
  expect_false(is_whole(rmedde(5, smoothed(discrete))))
})

test_that("medde never reads ties", {
  fit <- medde(c(rep(0, 500), counts), v = 30)
  expect_identical(list(fit$step, fit$atoms, fit$reading), list(0, NULL, ""))
  expect_equal(trapezoid(fit$x, fit$y), 1)
  expect_false(is_whole(rmedde(5, fit)))
})

test_that("a discrete mixture keeps the data that it was given", {
  set.seed(6)
  visits <- c(rpois(300, 2), rpois(200, 20))
  mixture <- reopened(convex_mixture(visits, 2))
  expect_identical(list(mixture$step, mixture$variables, mixture$components[[1]]$variables), list(1, "visits", "visits"))
  expect_equal(mixture$phi[, 1], visits)
  expect_equal(mixture$proportions, c(0.6, 0.4), tolerance = 0.02)
  expect_gt(mean(predict(mixture, type = "class") == rep(1:2, c(300, 200))), 0.99)
  expect_equal(sum(log(predict(mixture, type = "pmf"))), mixture$logLik)
  expect_identical(whatever_the_misfit(convex_mixture(visits, 2, step = 0))$step, 0)
  write_fit(mixture, path <- tempfile())
  expect_equal(read_fit(path), mixture)
  zeros <- reopened(convex_mixture(c(rep(0, 50), x)))
  expect_identical(c(nobs(zeros), length(fitted(zeros)), length(predict(zeros, type = "class"))), c(250, 250, 250))
})

test_that("print and summary say how the ties were read", {
  comparison <- compare_densities(x, counts, n_resamples = 0)
  for (result in list(discrete, summary(discrete), convex_mixture(counts), summary(convex_mixture(counts)), select_density(counts))) {
    expect_output(print(result), "read as discrete, in steps of 1")
  }
  expect_output(print(summary(comparison)), "In y: The values were read as discrete")
  heaped <- kde_convex(c(x, rep(1:12, 10)), atoms = 1:12)
  expect_length(heaped$atoms, 12)
  expect_output(print(heaped), "0.0312 at 1,.*and\\s4\\smore", width = 80)
  expect_no_match(capture.output(print(kde_convex(x))), "discrete|masses|^$")
})

test_that("fits that version 0.2.0 saved keep their density", {
  for (saved in readRDS(test_path("fixtures", "fits-0.2.0.rds"))) {
    fit <- saved$fit
    expect_equal(dmedde(saved$at, fit), saved$density)
    expect_equal(pmedde(saved$at, fit), saved$cdf)
    expect_true(all(is.finite(c(rmedde(2, fit), predict(fit, saved$at, "loglik")))))
    expect_silent(without_a_screen({
      print(summary(fit))
      plot(fit)
    }))
    expect_output(print(fit), if (is.null(fit$atoms)) " of " else "Point masses: 0.385 at 0")
    if (inherits(fit, "rdens_distribution")) next
    expect_identical(fit$step, 0)
    expect_true(is.null(fit$scope) || verify_fit(fit))
    write_fit(fit, path <- tempfile())
    expect_equal(read_fit(path)$logLik, fit$logLik)
  }
})

test_that("an older R package is told to upgrade", {
  expect_error(rdens:::python_call()("family", list(), 2L), "older than its Python side")
})
