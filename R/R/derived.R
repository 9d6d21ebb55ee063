# Distributions derived from a fit. Each holds the fit, and the steps that lead from it.

predictive <- function(fit, tail_index = NULL) {
  fit_or_mixture(fit, "predictive()")
  # The step holds even a NULL: one with no tail_index at all is from version 0.2.0, whose tails had index 3.
  derive(fit, "predictive", list(name = "predictive", tail_index = as_setting(tail_index, "tail_index")))
}

smoothed <- function(fit, bandwidth = NULL) {
  fit_or_mixture(fit, "Smoothing")
  derive(fit, "smoothed", list(name = "smoothed", bandwidth = as_setting(bandwidth, "bandwidth")))
}

marginal <- function(fit, which) {
  handle_of(fit)
  axes <- as_axes(which, variables_of(fit))
  derive(fit, "marginal", list(name = "marginal", axes = axes), axes + 1L)
}

conditional <- function(fit, given, which = names(given)) {
  handle_of(fit)
  if (length(which) != length(given) || any(lengths(given) != 1)) {
    refuse("`given` needs one named value for each variable that is fixed, such as c(", variables_of(fit)[1], " = 1).")
  }
  axes <- as_axes(which, variables_of(fit))
  values <- unlist(as_setting(as.list(given), "given"))
  derive(fit, "conditional", list(name = "conditional", axes = axes, values = values), -(axes + 1L))
}

# `kept` picks the variables that remain.
derive <- function(fit, label, step, kept = TRUE) {
  derived <- with_step(fit, step)
  fields <- invoke("derive", handle = handle_of(derived))
  derived[names(fields)] <- fields
  derived$columns <- derived$columns[kept]
  derived$description <- paste0(label, ", from ", fit$description)
  derived
}

with_step <- function(fit, step) {
  source <- handle_of(fit)
  source$derivation <- c(source$derivation, list(step))
  about <- list(
    variables = variables_of(fit), nobs = fit$nobs, columns = columns_of(fit), of_intervals = is_of_intervals(fit)
  )
  structure(c(about, source), class = c("rdens_distribution", "medde"))
}

# The columns of `phi` that hold the variables.
columns_of <- function(fit) if (is.null(fit$columns)) seq_len(dimension_of(fit)) else fit$columns

# Intervals take two columns of `phi` for their one variable, and their windows two more.
is_of_intervals <- function(fit) {
  if (is.null(fit$of_intervals)) ncol(handle_of(fit)$phi) > dimension_of(fit) + 1 else fit$of_intervals
}

print.rdens_distribution <- function(x, digits = getOption("digits"), ...) {
  cat("Distribution of ", toString(x$variables), ": ", x$description, "\n", sep = "")
  if (!is.null(x$bandwidth)) cat("bandwidth", format(x$bandwidth, digits = digits), fill = TRUE)
  invisible(x)
}

summary.rdens_distribution <- function(object, ...) {
  rows <- lapply(seq_len(dimension_of(object)), function(k) reached(marginal(object, k), c(0.25, 0.5, 0.75)))
  data.frame(
    variable = object$variables, mean = mean(object), sd = std_dev(object), do.call(rbind, rows),
    row.names = NULL, check.names = FALSE
  )
}
