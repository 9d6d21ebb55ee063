require_python()

# tests/test_r_surface.py, on the Python side, holds the table to Python's public names.
test_that("the R code for each public Python name gives a value", {
  x <- gamma_sample()
  fit <- kde_convex(x)
  plane <- whatever_the_misfit(kde_convex(faithful[1:30, ], alpha = 1))
  mixture <- convex_mixture(faithful$eruptions)
  chosen <- select_density(x)
  boot <- bootstrap_fit(fit, median, 20)
  test <- test_fit(fit, 9)
  comparison <- compare_densities(x, x + 1, n_resamples = 9)
  given <- kde_convex(dist ~ speed, cars)
  rows <- read.csv("surface.csv")
  for (k in which(nzchar(rows$r))) {
    expect_gt(length(without_a_screen(eval(str2lang(rows$r[k])))), 0, label = rows$python[k])
  }
})

test_that("each Python argument has its R argument", {
  in_r <- c(endog = "x", missing = "na.rm", random_state = "seed", edges = "breaks", path = "file", of = "type")
  twins <- list(
    kde_convex = c("KDEConvex", "KDEConvex.fit"), convex_mixture = c("ConvexMixture", "ConvexMixture.fit"),
    select_density = "select", select_alpha = "select_alpha", compare_densities = "compare", penalty = "Penalty",
    interval_data = "Intervals", right_censored = "Intervals.right_censored", rounded_data = "Intervals.rounded",
    binned_data = "Intervals.histogram", read_fit = "load", prove = "Certificate.prove",
    verify_fit = "Certificate.verify", smoothed = "KDEConvexResults.smooth", hdr = "Distribution.hdr",
    bootstrap_fit = "KDEConvexResults.bootstrap", test_fit = "KDEConvexResults.test_fit",
    predictive = c("KDEConvexResults.predictive", "ConvexMixtureResults.predictive"),
    expected_value = "Distribution.expect", expected_shortfall = "Distribution.expected_shortfall",
    restricted_mean = "Distribution.restricted_mean"
  )
  # set.seed() governs resampling, and an R function cannot be sent to Python's workers.
  absent <- list(
    kde_convex = "exog", # a formula holds the covariates
    compare_densities = "seed", test_fit = "seed", bootstrap_fit = c("seed", "n_jobs")
  )
  reticulate::py_run_string("import inspect, rdens")
  for (name in names(twins)) {
    wanted <- unlist(lapply(sprintf("list(inspect.signature(rdens.%s).parameters)", twins[[name]]), reticulate::py_eval))
    wanted <- ifelse(wanted %in% names(in_r), in_r[wanted], wanted)
    expect_identical(setdiff(wanted, c("self", names(formals(name)), absent[[name]])), character(), label = name)
  }
})

test_that("no name masks one in common use", {
  common <- c("base", "datasets", "graphics", "grDevices", "methods", "stats", "utils")
  for (package in c(common, "MASS", "dplyr", "ggplot2", "survival", "testthat")) {
    require_that(requireNamespace(package, quietly = TRUE), package)
    taken <- c(getNamespaceExports(package), if (package != "base") ls(getNamespaceInfo(package, "lazydata")))
    expect_identical(intersect(getNamespaceExports("rdens"), taken), character(), label = package)
  }
})
