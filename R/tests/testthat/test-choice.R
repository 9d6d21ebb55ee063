require_python()
set.seed(4)
samples <- list(
  `two modes` = faithful$eruptions, skewed = rlnorm(600, 0, 3), zeros = c(rep(0, 150), rgamma(350, 3)),
  counts = rpois(500, 2), outlier = c(rnorm(400, 170, 10), 999999), plain = rnorm(200),
  censored = right_censored(rweibull(150, 2), runif(150) < 0.7), binned = hist(precip, plot = FALSE),
  `two modes, untied` = jitter(faithful$eruptions, amount = 0.05)
)
fits <- lapply(samples, kde_convex)

test_that("the bare call chooses, and a named model is obeyed with a warning", {
  expect_length(modes(fits$`two modes`), 2)
  expect_identical(c(fits$counts$step, fits$`two modes, untied`$step, fits$plain$step), c(1, 0, 0))
  expect_equal(median(fits$skewed), 1, tolerance = 0.4)
  expect_equal(c(fits$zeros$atoms, fits$zeros$atom_masses, fits$zeros[["entropy"]]), c(0, 0.3, NaN))
  expect_equal(pmedde(0.5, fits$counts), ppois(0, 2), tolerance = 0.2)
  expect_identical(fits$plain$y, select_density(samples$plain)$fit$y)
  expect_warning(
    named <- kde_convex(faithful$eruptions, regularizer = concave()), "kde_convex\\(x\\)",
    class = "rdens_MisfitWarning"
  )
  expect_true(named$rejected)
  expect_length(modes(whatever_the_misfit(medde(faithful$eruptions, lambda = -1))), 1)
})

for (name in names(fits)) {
  test_that(paste("everything works on the bare call's fit, after saveRDS:", name), {
    fit <- reopened(fits[[name]])
    expect_true(holds_only_data(fit) && verify_fit(fit))
    at <- unname(quantile(fit, c(0.5, 0.9)))
    covered <- mean(in_region(rmedde(5000, fit, smooth = FALSE), hdr(fit, 0.8)))
    if (fit$step > 0) { # a discrete distribution reaches a probability by jumping over it
      expect_true(all(pmedde(at - fit$step, fit) < c(0.5, 0.9) & pmedde(at, fit) >= c(0.5, 0.9)))
      values <- seq(0, 20, fit$step)
      expect_equal(covered, sum(predict(fit, values, "pmf")[in_region(values, hdr(fit, 0.8))]), tolerance = 0.03)
    } else {
      expect_equal(pmedde(at, fit), c(0.5, 0.9))
      expect_equal(integrate(as.function(fit), at[1], at[2], stop.on.error = FALSE)$value, 0.4, tolerance = 1e-3)
      expect_equal(covered, 0.8, tolerance = 0.03)
    }
    expect_equal(mean(simulate(fit, seed = 1, n = 5000)$sim_1 <= at[1]), pmedde(at[1], fit), tolerance = 0.06)
    expect_true(all(is.finite(c(rmedde(3, fit), dmedde(2e6, predictive(fit), log = TRUE), mean(fit), fitted(fit)))))
    expect_equal(pmedde(at[2], smoothed(fit)), 0.9, tolerance = 0.1)
    expect_identical(dim(bootstrap_fit(fit, quantile, 3)$replicates), c(3L, 5L))
    expect_gt(test_fit(fit, 4)$p.value, 0)
    expect_named(as.data.frame(fit), c("x", "density"))
    expect_output(print(summary(fit)), "Misfit .*not rejected")
    expect_output(print(fit), "OPTIMAL")
    expect_silent(without_a_screen({
      for (which in c("density", "cdf", "survival", "hazard", "transform", "certificate")) plot(fit, which = which)
      lines(fit)
    }))
    write_fit(fit, path <- tempfile())
    shown <- setdiff(names(fit), "state")
    expect_equal(read_fit(path)[shown], fit[shown])
  })
}

test_that("intervals and bands hold the fit", {
  for (fit in fits[c("two modes", "zeros", "plain", "binned")]) {
    ends <- predict(fit, median(fit), interval = "confidence")
    expect_true(ends[, "lwr"] < ends[, "fit"] && ends[, "fit"] < ends[, "upr"])
  }
  expect_named(as.data.frame(fits$plain, level = 0.9), c("x", "density", "lwr", "upr"))
})

test_that("scales and open ends reach the model", {
  x <- gamma_sample()
  logged <- kde_convex(x, 1, scale = "log")
  expect_equal(dmedde(2, logged), dmedde(log(2), kde_convex(log(x), 1)) / 2)
  open <- kde_convex(x, 1, penalty(order = 3), bounds = c(0, Inf))
  expect_gt(dmedde(max(x) + 1, reopened(open)), 0)
  expect_equal(kde_convex(x, 1, open$regularizer, bounds = c(0, Inf))$logLik, open$logLik, tolerance = 1e-5)
})

test_that("a search returns its fit and its table", {
  chosen <- reopened(select_density(faithful$eruptions))
  expect_true(holds_only_data(chosen))
  expect_identical(chosen$fit$variables, "faithful$eruptions")
  expect_equal(chosen$fit$logLik, fits$`two modes`$logLik, tolerance = 1e-5)
  expect_identical(sum(as.data.frame(chosen)$chosen), 1L)
  set.seed(1)
  orders <- select_alpha(rcauchy(1000), c(0.5, 1))
  expect_identical(list(orders$alpha, orders$table$alpha), list(0.5, c(0.5, 1)))
})
