require_python()
set.seed(5)
counts <- rpois(300, 3) - 1

test_that("a table is its values with their counts", {
  fit <- kde_convex(counts)
  tables <- list(table(counts), xtabs(~counts), ftable(data.frame(counts)), table(counts = factor(counts, 20:-5)))
  for (tabled in lapply(tables, kde_convex)) {
    expect_identical(list(nobs(tabled), tabled$variables), list(300, "counts"))
    expect_equal(predict(reopened(tabled), -1:9, "pmf"), predict(fit, -1:9, "pmf"), tolerance = 1e-6)
  }
  expect_equal(mean(kde_convex(table(faithful$eruptions[1:15]), alpha = 1)), mean(faithful$eruptions[1:15]))
  expect_identical(kde_convex(table(cars$speed))$variables, "cars$speed")
  expect_equal(predict(kde_convex(table(counts > 2)), 1, "pmf"), mean(counts > 2), tolerance = 1e-6)
})

test_that("every fitting function takes a table", {
  expect_equal(select_density(table(counts))$fit$logLik, select_density(counts)$fit$logLik)
  expect_equal(select_alpha(table(counts), 1)$fit$logLik, select_alpha(counts, 1)$fit$logLik)
  expect_equal(convex_mixture(table(counts), 1)$logLik, convex_mixture(counts, 1)$logLik)
  more <- rpois(200, 4)
  auc <- mean(outer(more, counts, ">") + outer(more, counts, "==") / 2)
  for (second in list(table(counts), counts)) {
    comparison <- compare_densities(table(more), second, n_resamples = 19)
    expect_equal(comparison$auc, auc, tolerance = 0.02)
    expect_identical(c(comparison$p.value, vapply(comparison$fits, nobs, 0)), c(0.05, 200, 300))
  }
  expect_gt(compare_densities(table(counts[1:150]), table(counts[-(1:150)]), n_resamples = 19)$p.value, 0.05)
})

test_that("a two-way table gives rows with counts", {
  rows <- data.frame(a = counts[1:100], b = rbinom(100, 4, 0.5) / 2)
  fit <- whatever_the_misfit(kde_convex(table(rows), alpha = 1))
  expect_identical(list(nobs(fit), fit$variables), list(100, c("a", "b")))
  expect_equal(mean(fit), colMeans(rows), tolerance = 1e-4)
  expect_equal(fit$logLik, whatever_the_misfit(kde_convex(rows, alpha = 1))$logLik, tolerance = 1e-6)
})

test_that("a table's missing values follow na.rm", {
  gaps <- table(c(counts, NA, NaN), useNA = "ifany")
  expect_error(kde_convex(gaps), "na.rm = TRUE")
  expect_identical(nobs(kde_convex(gaps, na.rm = TRUE)), 300)
  expect_identical(nobs(kde_convex(table(counts, useNA = "always"))), 300)
})

test_that("what is not a table of counts of numbers is refused with its remedy", {
  expect_error(kde_convex(table(iris$Species)), "not numbers, such as 'setosa'.*as.vector", class = "rdens_TypeError")
  expect_error(kde_convex(table(cut(precip, 3))), "binned_data")
  expect_error(kde_convex(unname(table(counts))), "names are not numbers")
  expect_error(kde_convex(proportions(table(counts))), "multiply them by the sample size")
  expect_error(kde_convex(table(numeric())), "no observations")
  expect_error(kde_convex(table(counts), weights = 1:9), "counts are its weights")
  expect_error(compare_densities(counts, table(counts), freq_weights = list(NULL, 1:9)), "`y` is a table")
})

test_that("medde fits a table's entries, and says so", {
  sizes <- table(sample(40, 400, replace = TRUE))
  expect_warning(fit <- medde(sizes, v = 20), "use kde_convex", class = "rdens_warning")
  expect_identical(fit$y, medde(as.vector(sizes), v = 20)$y)
})
