require_python()
x <- gamma_sample()
fit <- kde_convex(x, alpha = 1)

test_that("the features of a uniform density are its closed forms", {
  flat <- kde_convex(c(2, 6), alpha = 0.5)
  expect_equal(c(mean(flat), median(flat), variance(flat), moment(flat, 2), entropy(flat)), c(4, 4, 4 / 3, 52 / 3, log(4)))
  expect_equal(quantile(flat, c(0.25, 0.975)), c(`25%` = 3, `97.5%` = 5.9))
  expect_equal(predict(flat, 5, "hazard"), 1)
  expect_equal(renyi_family(0.5)$link(4), 1 / 16)
  square <- kde_convex(expand.grid(a = 0:1, b = c(0, 2)), alpha = 0.5)
  expect_equal(covariance(square), diag(c(a = 1, b = 4) / 12), ignore_attr = TRUE, tolerance = 1e-6)
  expect_equal(pmedde(c(0.5, 0.5), square), 1 / 8, tolerance = 1e-6)
  expect_equal(dmedde(1, marginal(square, "b")), 0.5, tolerance = 1e-6)
  expect_equal(mean(reopened(conditional(square, c(a = 0.3)))), 1, tolerance = 1e-6)
  expect_named(mean(marginal(square, 2:1)), c("b", "a"))
  expect_error(marginal(square, 0), "out of a, b")
})

test_that("derived distributions are plain data, and chain", {
  cloud <- kde_convex(trees, alpha = 1)
  pair <- reopened(marginal(cloud, c("Volume", "Girth")))
  expect_true(holds_only_data(pair))
  expect_equal(mean(pair), colMeans(trees)[c(3, 1)], tolerance = 1e-4)
  expect_equal(sum(pair$z) * diff(pair$x)[1] * diff(pair$y)[1], 1, tolerance = 0.02)
  expect_gt(median(conditional(pair, c(Girth = 16))), median(conditional(pair, c(Girth = 10))))
  expect_equal(predict(marginal(pair, 2)), dmedde(trees$Girth, marginal(cloud, 1)))
  expect_equal(summary(smoothed(fit))$sd, sqrt(mean((x - mean(x))^2)), tolerance = 1e-4)
  expect_error(logLik(pair), "needs the fit itself")
  expect_silent(without_a_screen(plot(cloud)))
})

test_that("a proof bounds the gap, and stays with the fit", {
  plane <- kde_convex(trees[1:2], alpha = 1)
  proven <- reopened(prove(plane))
  expect_identical(c(plane$scope, proven$scope), c("mesh", "exact"))
  expect_lte(proven$relative_gap, 0.05 / 31)
  expect_true(verify_fit(proven))
  expect_false(verify_fit(proven, tol = 1e-300))
  write_fit(proven, path <- tempfile())
  expect_identical(read_fit(path)$scope, "exact")
  expect_output(print(summary(plane)), "It is proven")
})

test_that("the bootstrap calls an R function, and follows set.seed", {
  run <- function(seed) {
    set.seed(seed)
    bootstrap_fit(fit, function(refit) c(mean = mean(refit), upper = qmedde(0.9, refit)), 200)
  }
  boot <- reopened(run(1))
  expect_identical(boot, run(1))
  expect_false(identical(boot, run(2)))
  expect_equal(boot$standard_error[["mean"]], sd(x) / sqrt(200), tolerance = 0.15)
  expect_equal(confint(boot, "mean")[1, ], c(t.test(x)$conf.int), tolerance = 0.03, ignore_attr = TRUE)
  expect_named(as.data.frame(boot), c("mean", "upper"))
  fails_on_refits <- function(refit) if (identical(refit, fit)) 1 else stop(errorCondition("mine", class = "own"))
  expect_error(bootstrap_fit(fit, fails_on_refits, 5), "mine", class = "own")
})

test_that("confint has R's layout, and covers the truth", {
  ends <- confint(fit, c(0.25, 0.5), 0.9, type = "quantile")
  expect_identical(dimnames(ends), list(c("25%", "50%"), c("5 %", "95 %")))
  expect_true(ends[2, 1] < qgamma(0.5, 3) && qgamma(0.5, 3) < ends[2, 2])
  expect_identical(dim(confint(fit)), c(3L, 2L))
})

test_that("simulate follows stats::simulate", {
  set.seed(9)
  before <- .Random.seed
  samples <- simulate(fit, 3, seed = 1)
  expect_identical(.Random.seed, before)
  expect_identical(dim(samples), c(200L, 3L))
  expect_identical(samples, simulate(fit, 3, seed = 1))
})

test_that("the tests are htest objects with the right verdicts", {
  set.seed(1)
  expect_gt(test_fit(fit, 99)$p.value, 0.05)
  expect_equal(test_fit(whatever_the_misfit(kde_convex(faithful$eruptions, 1)), 99)$p.value, 0.01)
  shifted <- x + 1
  comparison <- reopened(compare_densities(shifted, x, alpha = 1, n_resamples = 99))
  expect_true(holds_only_data(comparison))
  expect_equal(comparison$p.value, 0.01)
  expect_equal(comparison$auc, mean(outer(shifted, x, ">")), tolerance = 0.02)
  expect_equal(integrate(roc_at, 0, 1, comparison)$value, comparison$auc, tolerance = 1e-3)
  expect_output(print(comparison), "shifted and x.*p-value = 0.01")
  expect_null(compare_densities(shifted, x, weights = list(NULL, x), n_resamples = 0)$p.value)
})

test_that("a mixture classifies, counting from 1", {
  mixture <- reopened(convex_mixture(faithful$eruptions))
  expect_true(holds_only_data(mixture))
  expect_equal(mixture$proportions[1], mean(faithful$eruptions < 3), tolerance = 0.05)
  expect_identical(predict(mixture, c(2, NA, 4.5), "class"), c(1L, NA, 2L))
  expect_equal(rowSums(predict(mixture, type = "posterior")), rep(1, 272))
  expect_identical(predict(mixture, interval_data(4, Inf), "class"), 2L)
  parts <- vapply(mixture$components, function(part) dmedde(2, part), 0)
  expect_equal(predict(mixture, 2), sum(mixture$proportions * parts))
  write_fit(mixture, path <- tempfile())
  expect_equal(read_fit(path), mixture)
  expect_error(confint(mixture), "single fit")
})

test_that("every kind of result goes through Python's file and back", {
  again <- function(result) read_fit({
    write_fit(result, path <- tempfile())
    path
  })
  plane <- kde_convex(trees[1:2], alpha = 1)
  results <- list(
    smoothed(fit, 0.3), conditional(marginal(plane, 2:1), c(Girth = 12)), predictive(fit), select_density(x),
    select_alpha(x), bootstrap_fit(fit, mean, 5), compare_densities(x, x + 1, alpha = 1, n_resamples = 5)
  )
  for (result in results) expect_equal(again(result), result)
  test <- test_fit(fit, 5)
  expect_equal(again(test)[1:4], test[1:4])
  expect_error(write_fit(t.test(x), tempfile()), "use saveRDS")
})

test_that("a damaged or missing file is an rdens error", {
  expect_error(read_fit(tempfile()), class = "rdens_FileNotFoundError")
  writeLines("{}", path <- tempfile())
  expect_error(read_fit(path), "not a saved rdens fit", class = "rdens_error")
})
