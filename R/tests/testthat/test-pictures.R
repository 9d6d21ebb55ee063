require_python()
x <- gamma_sample()
fit <- kde_convex(x, alpha = 1)
plane <- kde_convex(trees[1:2], alpha = 1)

layers_of <- function(object, geom, which = NULL, level = NULL, view = list()) {
  Filter(function(layer) layer$geom == geom, rdens:::scene_of(object, which, level, view)[[1]]$layers)
}

test_that("the layers of a picture are the fit, its band and its data", {
  curve <- layers_of(fit, "path")[[1]]
  expect_equal(curve$y, dmedde(curve$x, fit))
  expect_equal(sort(layers_of(fit, "rug")[[1]]$x), sort(x))
  shaded <- layers_of(fit, "polygon", level = 0.9)
  expect_equal(abs(trapezoid(shaded[[1]]$x, shaded[[1]]$y)), 1, tolerance = 1e-6)
  at <- shaded[[2]]$x[which.min(abs(shaded[[2]]$x - 3))]
  expect_equal(range(shaded[[2]]$y[shaded[[2]]$x == at]), c(confint(fit, at, 0.9)))
  expect_true("50%" %in% rdens:::field_of(layers_of(plane, "text"), "label"))
  expect_length(layers_of(fit, "rug", view = list(over = TRUE)), 0)
})

test_that("a discrete fit has a dot for each value, and each atom has a pin", {
  dots <- layers_of(kde_convex(rep(c(0, 2, 4), c(20, 50, 30)), alpha = 1, step = 2), "points")[[1]]
  expect_equal(c(dots$x, dots$y), c(0, 2, 4, c(0.2, 0.5, 0.3) / 2), tolerance = 1e-6)
  pins <- layers_of(kde_convex(c(x, rep(1:12, 10)), alpha = 1, atoms = 1:12), "points")
  expect_equal(rdens:::field_of(pins, "x"), 1:12)
})

test_that("the user's limits, axes and styles are obeyed", {
  without_a_screen({
    plot(fit, xlim = c(0, 20), ylim = c(0, 1), col = 2, lty = 2, main = "title")
    expect_equal(par("usr"), c(0, 20, 0, 1))
    lines(fit, level = 0.9, col = "blue")
    plot(fit, log = "x")
    expect_true(par("xlog"))
    expect_error(plot(kde_convex(x - 3), log = "x"), "positive values")
    expect_error(plot(fit, which = "mesh"), "should be one of")
    plot(fit, "survival")
    expect_gte(par("usr")[4], 1)
    expect_error(plot(fit, type = "hazard"), 'which = "hazard"')
  })
})

test_that("every picture draws, in base graphics and in ggplot2", {
  require_that(requireNamespace("ggplot2", quietly = TRUE), "ggplot2")
  comparison <- compare_densities(x, x + 1, n_resamples = 0)
  cases <- list(
    list(fit, level = 0.95), list(kde_convex(x, 1, penalty()), which = "path"), list(kde_convex(islands)),
    list(plane), list(plane, which = "mesh"), list(plane, which = "logcontour"), list(kde_convex(trees, 1)),
    list(convex_mixture(faithful$eruptions)), list(convex_mixture(faithful[1:80, ], 2)), list(predictive(plane)),
    list(comparison, which = "survival"), list(comparison, which = "roc"), list(select_density(x)),
    list(kde_convex(table(discoveries))), list(kde_convex(discoveries), which = "cdf"), list(convex_mixture(discoveries)),
    list(kde_convex(c(x, rep(1:12, 10)), atoms = 1:12))
  )
  for (case in cases) {
    expect_silent(without_a_screen(do.call(plot, case)))
    expect_silent(without_a_screen(print(do.call(ggplot2::autoplot, case))))
  }
  expect_silent(without_a_screen(plot(plane, which = "surface")))
})
