require_python()
x <- gamma_sample()

test_that("REBayes's results are matched, by its own argument names", {
  paths <- list.files(Sys.getenv("RDENS_MEDDE_REFERENCES"), "json$", full.names = TRUE)
  require_that(length(paths) > 0, "RDENS_MEDDE_REFERENCES")
  for (path in paths) {
    case <- jsonlite::fromJSON(path)
    fit <- whatever_the_misfit(do.call(medde, case$args))
    expect_equal(fit$x, case$x, tolerance = 1e-12)
    expect_lt(max(abs(fit$y - case$y)) / max(case$y), max(1e-4, 10 * case$accuracy), label = basename(path))
    expect_identical(fit$status, "OPTIMAL")
  }
})

test_that("the fields describe the fit", {
  fit <- medde(x, v = 50, w = rep(3 / 200, 200), control = list(iparam = list(num_threads = 1)))
  expect_equal(trapezoid(fit$x, fit$y), 3)
  expect_equal(fit$phi, cbind(x, log(approx(fit$x, fit$y / 3, x)$y)), ignore_attr = TRUE)
  expect_equal(as.numeric(logLik(fit)), sum(fit$phi[, 2]))
  expect_equal(max(abs(fit$multipliers)), 0.5 * diff(fit$x)[1] / 3, tolerance = 1e-5)
  expect_identical(c(fit$tol, medde(x, rtol = 1e-10)$tol), c(1e-6, 1e-10))
  expect_output(medde(x, verb = 1), "Duality gap")
})

test_that("a negative alpha is fitted as given", {
  fit <- medde(x, v = 60, lambda = -1, alpha = -1)
  bends <- diff(fit$y^-2, differences = 2) / fit$y[2:59]^-2
  expect_gt(min(bends), -1e-6)
  expect_gt(mean(abs(bends) < 1e-4), 0.5) # y^-2 is piecewise linear
  expect_gt(max(abs(fit$y - medde(x, v = 60, lambda = -1, alpha = 0.5)$y)), 0.01)
})

test_that("uneven nodes get the right constraint", {
  fit <- medde(x, v = min(x) + diff(range(x)) * seq(0, 1, length.out = 300)^2, lambda = -1)
  expect_lt(max(abs(fit$y - dmedde(fit$x, kde_convex(x, alpha = 1)))), 2e-3)
})

test_that("the default grid follows heavy tails", {
  set.seed(2)
  fit <- whatever_the_misfit(medde(rcauchy(10000), lambda = -1, alpha = 0.5))
  expect_equal(qmedde(c(0.25, 0.75), fit), c(-1, 1), tolerance = 0.06)
})

test_that("quantiles and draws work for every alpha, at any scale, unsorted", {
  for (alpha in c(2, 1, 0.5, 0, -1)) {
    fit <- medde(x, lambda = -1, alpha = alpha)
    quantiles <- qmedde(c(0.1, 0.5, 0.9), fit)
    expect_equal(pmedde(quantiles, fit), c(0.1, 0.5, 0.9))
    expect_equal(qmedde(c(0.1, 0.5, 0.9), medde(1000 * x, lambda = -1, alpha = alpha)), 1000 * quantiles, tolerance = 1e-5)
    set.seed(3)
    draws <- rmedde(2000, fit, smooth = FALSE)
    expect_true(is.unsorted(draws))
    expect_gt(ks.test(draws, pmedde, fit)$p.value, 0.01)
  }
  expect_equal(var(rmedde(1e5, medde(x, lambda = -1))), mean((x - mean(x))^2), tolerance = 0.02)
})

test_that("set.seed governs the draws", {
  fit <- medde(x)
  draw <- function(seed) {
    set.seed(seed)
    rmedde(1, fit)
  }
  expect_length(draw(1), 1)
  expect_identical(draw(1), draw(1))
  expect_false(draw(1) == draw(2))
})

test_that("two columns give a surface for contour, image and persp", {
  pdf(NULL)
  on.exit(dev.off())
  for (fit in list(whatever_the_misfit(medde(faithful, v = 30, lambda = -1)), medde(faithful, v = 30))) {
    expect_identical(dim(fit$z), c(30L, 30L))
    expect_equal(fit$z[20, 15], dmedde(c(fit$x[20], fit$y[15]), fit))
    expect_equal(sum(fit$z) * diff(fit$x)[1] * diff(fit$y)[1], 1, tolerance = 0.05)
    for (draw in list(contour, image, persp, plot, lines)) expect_no_error(draw(fit))
    expect_identical(dim(rmedde(3, fit)), c(3L, 2L))
    expect_equal(predict(fit, faithful[2:1]), predict(fit))
  }
})
