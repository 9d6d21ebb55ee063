# The Python package's saved files.

write_fit <- function(fit, file) {
  saved <- saved_form(fit)
  invoke("save", kind = saved[[1]], parts = saved[-1], path = as_path(file))
  invisible(fit)
}

read_fit <- function(file) restored(invoke("load", path = as_path(file)))

as_path <- function(file) {
  if (!is.character(file) || length(file) != 1 || is.na(file)) refuse("`file` must be one path.", kind = "TypeError")
  as_text(path.expand(file))
}

# The kind of a result, then the parts from which the Python side builds it again.
saved_form <- function(x) {
  switch(class(x)[1],
    rdens_distribution = list("derived", handle = handle_of(x)),
    rdens_conditional = list("conditional", state = x$state),
    rdens_selection = list(
      "selection",
      handle = handle_of(x$fit), rows = lapply(seq_len(nrow(x$table)), function(k) as.list(x$table[k, ]))
    ),
    rdens_bootstrap = list(
      "bootstrap",
      estimate = as_numbers(x$estimate, "fit"), replicates = as_numbers(x$replicates, "fit"), source = x$source
    ),
    htest = c("test", outcome_of(x)),
    rdens_comparison = list("comparison", handles = handles_of(x), test = outcome_of(x)),
    list("fit", handle = handle_of(x))
  )
}

outcome_of <- function(test) {
  if (is.null(test$null_distribution)) {
    refuse("A saved file needs the resamples of a test from rdens, and this has none; use saveRDS().")
  }
  list(
    statistic = unname(test$statistic), pvalue = test$p.value,
    null_distribution = as_numbers(test$null_distribution, "fit")
  )
}

restored <- function(found) {
  switch(found$kind,
    fit = new_fit(found$fit),
    derived = derived_again(restored(found$parent), found$method, found$argument),
    conditional = new_conditional(found),
    selection = new_selection(found),
    bootstrap = new_bootstrap(found),
    test = new_test(found, "Monte Carlo test of the fitted class", "those of a saved fit"),
    comparison = new_comparison(found, vapply(found$fits, `[[`, "", "variables"))
  )
}

derived_again <- function(parent, method, argument) {
  switch(method,
    predictive = predictive(parent, argument),
    smooth = smoothed(parent, argument),
    marginal = marginal(parent, argument + 1),
    conditional = conditional(parent, argument[, 2], argument[, 1] + 1)
  )
}
