# Comparing two samples through their fits.

compare_densities <- function(x, y, alpha = NULL, regularizer = NULL, scale = NULL, weights = NULL,
                              freq_weights = NULL, bounds = NULL, na.rm = FALSE, n_resamples = 999,
                              n_jobs = NULL, progress = NULL) {
  tested <- !isTRUE(n_resamples == 0)
  rows <- Map(
    row_options, list(x, y), as_pair(weights, "weights"), as_pair(freq_weights, "freq_weights"),
    na.rm = list(na.rm), name = c("x", "y")
  )
  options <- list(
    alpha = as_setting(alpha, "alpha"), regularizer = as_regularizer(regularizer), scale = as_text(scale),
    weights = lapply(rows, `[[`, "weights"), freq_weights = lapply(rows, `[[`, "freq_weights"),
    bounds = as_bounds(bounds), missing = as_missing(na.rm)
  )
  found <- invoke(
    "compare",
    samples = list(as_data(x, substitute(x)), as_data(y, substitute(y), "y")), tested = tested,
    options = c(options, if (tested) resampling_options(n_resamples, n_jobs, progress))
  )
  new_comparison(found, c(label_of(substitute(x)), label_of(substitute(y))))
}

new_comparison <- function(found, labels) {
  found$fits <- lapply(found$fits, new_fit)
  found$estimate <- c(`AUC, P(x > y)` = found$auc)
  method <- if (is.null(found$p.value)) "Comparison of two samples" else "Permutation test of one distribution for both"
  comparison <- new_test(found, method, paste(labels, collapse = " and "))
  class(comparison) <- c("rdens_comparison", "htest")
  comparison
}

as_pair <- function(pair, name) {
  if (is.null(pair)) return(list(NULL, NULL))
  if (!is.list(pair) || length(pair) != 2) {
    refuse("`", name, "` must be a list of two: a vector or NULL for x, and one for y.", kind = "TypeError")
  }
  unname(pair)
}

handles_of <- function(comparison) {
  if (!inherits(comparison, "rdens_comparison")) {
    refuse("`comparison` must come from compare_densities().", kind = "TypeError")
  }
  lapply(comparison$fits, handle_of)
}

roc_at <- function(p, comparison) {
  rates <- invoke("roc", handles = handles_of(comparison), at = as_numbers(p, "p"))
  rates[is.na(p)] <- NA
  rates
}

summary.rdens_comparison <- function(object, ...) {
  blocks <- lapply(object$fits, function(fit) {
    quartiles <- quantile_entries(fit, c(Median = 0.5, `Lower quartile` = 0.25, `Upper quartile` = 0.75))
    c(data_entries(unclass(fit)), Class = fit$description, quartiles)
  })
  test <- c(`AUC, P(x > y)` = object$auc, Statistic = unname(object$statistic), `P-value` = object$p.value)
  blocks <- c(list(vapply(test, significant, "")), blocks)
  names(blocks) <- c("Comparison of two samples", "Sample x", "Sample y")
  readings <- lapply(object$fits, reading_of)
  new_summary(list(), blocks, sprintf("In %s: %s", rep(c("x", "y"), lengths(readings)), unlist(readings)))
}
