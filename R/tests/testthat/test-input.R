require_python()

test_that("64-bit integers are read by value", {
  require_that(requireNamespace("bit64", quietly = TRUE), "bit64")
  values <- c(-3, 0, 1, 5, NA, 12)
  long <- bit64::as.integer64(values)
  for (x in list(long, data.frame(n = long))) expect_equal(kde_convex(x, na.rm = TRUE)$phi[, 1], values[-5])
  table <- data.frame(a = long, b = c(1, 7, 2, 5, 0, 3))
  plane <- kde_convex(table, alpha = 1, na.rm = TRUE)
  expect_equal(plane$phi[, 1], values[-5])
  expect_equal(dmedde(table[-5, ], plane), fitted(plane))
  expect_equal(dmedde(long, kde_convex(c(-4, 4), alpha = 0.5)), c(1, 1, 1, 0, NA, 0) / 8)
  expect_error(kde_convex(bit64::as.integer64("1700000000000000000") + 0:9), "subtract an offset")
})

test_that("a Latin-1 name stays the name, marked or not", {
  skip_if_not(l10n_info()$`UTF-8`)
  name <- "gr\u00f6\u00dfe"
  marked <- iconv(name, "UTF-8", "latin1")
  for (given in list(marked, rawToChar(charToRaw(marked)))) {
    table <- setNames(data.frame(c(1, 2, 4, 7), c(3, 1, 4, 1)), c(given, "b"))
    expect_identical(kde_convex(table[1])$variables, name)
    plane <- kde_convex(table, alpha = 1)
    expect_identical(marginal(plane, given)$variables, name)
    expect_equal(dmedde(table[2:1], plane), fitted(plane))
    expect_error(kde_convex(1:9, method = given), "method")
  }
})

test_that("columns are matched by name, and a misspelt one is refused", {
  fit <- whatever_the_misfit(kde_convex(faithful[1:30, ], alpha = 1))
  height <- dmedde(c(3.5, 70), fit)
  expect_gt(height, 0)
  expect_equal(dmedde(c(waiting = 70, eruptions = 3.5), fit), height)
  expect_equal(dmedde(data.frame(id = "a", waiting = 70, eruptions = 3.5), fit), height)
  expect_equal(dmedde(expand.grid(3.5, 70), fit), height)
  expect_error(dmedde(data.frame(waiting = 70, eruption = 3.5), fit), "no column 'eruptions'")
})

test_that("what is not data is refused with its remedy", {
  expect_error(kde_convex(faithful$typo), "is NULL; .* spelling")
  expect_error(kde_convex(iris), "`x\\$Species` holds a factor")
  expect_error(convex_mixture(waiting ~ 1), "give the data themselves")
  expect_error(modes(select_alpha(precip)), "pass its `\\$fit`")
  expect_output(print(penalty(lam = 0.5)), "penalty(p = 1, order = 2, lam = 0.5)", fixed = TRUE)
})

test_that("fits with one saved state keep their own data", {
  x <- c(0, 1)
  once <- kde_convex(x, alpha = 0.5)
  x <- c(1, 0, 1, 0)
  twice <- kde_convex(x, alpha = 0.5)
  expect_identical(once$state, twice$state)
  expect_identical(lengths(lapply(list(once, twice, once), fitted)), c(2L, 4L, 2L))
  expect_gt(pmedde(-1, predictive(once)), pmedde(-1, predictive(twice)))
})

test_that("fits that version 0.1.0 saved still work", {
  for (fit in readRDS(test_path("fixtures", "fits-0.1.0.rds"))) {
    expect_equal(predict(fit, type = "log"), fit$phi[, ncol(fit$phi)])
    expect_equal(entropy(fit), fit$entropy)
    expect_true(verify_fit(fit))
    expect_output(print(summary(fit)), "Converged +yes")
    expect_output(print(fit), "OPTIMAL")
    expect_true(all(is.finite(c(rmedde(2, fit), mean(predictive(fit)), fit$misfit))))
    expect_silent(without_a_screen(plot(fit)))
  }
})

test_that("beside an unrelated .venv, the Python in use is named", {
  folder <- tempfile()
  dir.create(folder)
  system2(reticulate::py_exe(), c("-m", "venv", "--without-pip", shQuote(file.path(folder, ".venv"))))
  code <- sprintf("Sys.unsetenv(c('RETICULATE_PYTHON', 'PYTHONPATH')); setwd('%s'); rdens::medde(1:9)", folder)
  output <- paste(in_new_process(code, paste0("WORKON_HOME=", folder)), collapse = "\n")
  expect_match(output, "not found in .*[.]venv.*RETICULATE_PYTHON")
})
