require_python()
x <- gamma_sample()

test_that("closed forms are reproduced", {
  expect_equal(dmedde(c(a = 1, b = 3, c = NA), kde_convex(c(2L, 6L), alpha = 0.5)), c(a = 0, b = 0.25, c = NA))
  steps <- kde_convex(c(0.1, 0.2, 0.5, 0.9), regularizer = decreasing(), bounds = c(0, NA))
  expect_equal(predict(steps), c(2.5, 2.5, 5 / 6, 0.625))
  expect_identical(qmedde(numeric(), steps), numeric())
  square <- kde_convex(expand.grid(a = 0:1, b = 0:1), alpha = 0.5, bounds = list(c(0, 1), c(0, NA)))
  expect_equal(dmedde(rbind(c(0.3, 0.4), c(2, 2)), square), c(1, 0))
})

test_that("every option reaches the model", {
  fit <- kde_convex(x, 1, penalty(order = 3), grid = 60)
  expect_length(fit$x, 60)
  again <- kde_convex(x, 1, penalty(order = 3, lam = fit$lam), grid = fit$x, method = "dual", start = fit)
  expect_equal(again$y, fit$y, tolerance = 1e-3)
  expect_equal(kde_convex(1:4, freq_weights = c(1, 2, 1, 1))$logLik, kde_convex(c(1, 2, 2, 3, 4))$logLik)
  expect_equal(nobs(kde_convex(c(x, NA), na.rm = TRUE)), 200)
  expect_warning(capped <- kde_convex(x, maxiter = 1), "maxiter")
  expect_identical(capped$status, "UNKNOWN")
})

test_that("predict smooths and gives intervals", {
  fit <- kde_convex(data.frame(wait = x), alpha = 0.5, weights = rep(1:2, 100))
  ends <- predict(fit, data.frame(other = 0, wait = 2:3), interval = "confidence")
  expect_true(all(ends[, "lwr"] < dgamma(2:3, 3) & dgamma(2:3, 3) < ends[, "upr"]))
  blurred <- integrate(function(y) dmedde(y, fit) * dnorm(0, y, 0.5), min(x), max(x))$value
  expect_equal(predict(fit, 0, bandwidth = 0.5), blurred, tolerance = 1e-3)
  expect_output(print(fit), "wait: \\(-0.5\\)-concave")
})

test_that("errors are R conditions, in R's terms", {
  expect_error(medde(c(1L, NA, 3L, 7L)), "1 of 4 rows have a missing value.*na.omit", class = "rdens_error")
  expect_error(medde(factor(c(1, 5, 9))), "holds a factor")
  expect_error(medde(iris[4:5]), "holds a factor")
  expect_error(medde(7), "two distinct values")
  expect_error(medde(x, v = 2), "^v must be")
  expect_error(medde(x, lambda = -1, Dorder = 2), "Dorder = 1 concave")
  expect_error(kde_convex(x, regularizer = decreasing()), "^decreasing\\(\\) needs.*bounds = c\\(0, NA\\)\\.$")
  expect_error(kde_convex(x, regularizer = penalty(order = 1, lam = 1e-9)), class = "rdens_NoSolutionError")
  expect_error(qmedde(0.5, structure(list(), class = "medde")), "fit the data again")
})

test_that("a saved fit works in a new R process", {
  path <- tempfile(fileext = ".rds")
  fit <- medde(x, lambda = -1)
  saveRDS(fit, path)
  code <- "library(rdens); fit <- readRDS('%s'); pdf(NULL); plot(fit); s <- summary(fit); cat(qmedde(0.5, fit))"
  expect_equal(as.numeric(in_new_process(sprintf(code, path))), qmedde(0.5, fit), tolerance = 1e-6)
})

test_that("a missing Python side gives the command that fixes it", {
  shadow <- tempfile()
  dir.create(shadow)
  writeLines("raise ImportError('No module named rdens')", file.path(shadow, "rdens.py"))
  output <- in_new_process("rdens::medde(1:9)", paste0("PYTHONPATH=", shadow))
  expect_match(output, "rdens::install_rdens(", fixed = TRUE, all = FALSE)
  expect_error(install_rdens("rdens"), "never installed by name")
})
