# Numbers that describe a distribution.

mean.medde <- function(x, ...) named_by_variable(x, ask(x, "mean"))

median.medde <- function(x, na.rm = FALSE, ...) ask(x, "median")

quantile.medde <- function(x, probs = seq(0, 1, 0.25), names = TRUE, ...) {
  chkDots(...)
  values <- qmedde(unname(probs), x)
  if (any(probs < 0 | probs > 1, na.rm = TRUE)) refuse("`probs` must lie between 0 and 1.")
  if (names) names(values) <- percent(probs)
  values
}

# The quantiles for a summary: NA beyond the end of follow-up, where a fit only extrapolates.
reached <- function(fit, probs) {
  values <- quantile(fit, probs)
  ends <- if (is_of_intervals(fit)) fetch(fit, "followed") else c(-Inf, Inf)
  replace(values, values < ends[1] | values > ends[2], NA)
}

percent <- function(shares, separator = "") {
  paste(formatC(100 * shares, format = "fg", width = 1, digits = 7), "%", sep = separator)[seq_along(shares)]
}

std_dev <- function(fit) named_by_variable(fit, ask(fit, "std"))

variance <- function(fit) named_by_variable(fit, ask(fit, "var"))

covariance <- function(fit) structure(ask(fit, "cov"), dimnames = rep(list(variables_of(fit)), 2))

moment <- function(fit, order) named_by_variable(fit, ask(fit, "moment", as_setting(order, "order")))

# Not `expect`, which would mask testthat's.
expected_value <- function(fit, func, ...) {
  func <- match.fun(func)
  rule <- invoke("quadrature", handle = handle_of(fit))
  values <- func(rule$points, ...)
  if (!(is.numeric(values) || is.logical(values)) || length(values) != length(rule$points)) {
    refuse(
      "`func` must take a vector and return a number for each element. Use pmax() for max() and ifelse() for if, ",
      "or wrap it in Vectorize().",
      kind = "TypeError"
    )
  }
  sum(rule$masses * values)
}

expected_shortfall <- function(fit, level = 0.95) {
  unknown <- is.na(level) # Python refuses a missing level, so any other stands in for it
  replace(evaluate(fit, "expected_shortfall", replace(level, unknown, 0.5), "level"), unknown, NA)
}

restricted_mean <- function(fit, limit) evaluate(fit, "restricted_mean", limit, "limit")

entropy <- function(fit, order = 1) ask(fit, "entropy", as_setting(order, "order"))

modes <- function(fit) named_by_variable(fit, ask(fit, "modes"))

hdr <- function(fit, level = 0.95) {
  region <- with_step(fit, list(name = "hdr", level = as_setting(level, "level")))
  found <- invoke("region", handle = handle_of(region))
  if (!is.null(found$intervals)) colnames(found$intervals) <- c("lower", "upper")
  structure(c(level = level, found, list(source = region)), class = "rdens_region")
}

in_region <- function(x, region) {
  if (!inherits(region, "rdens_region")) refuse("`region` must come from hdr().", kind = "TypeError")
  evaluate(region$source, "contains", x, "x")
}

print.rdens_region <- function(x, digits = getOption("digits"), ...) {
  threshold <- format(x$threshold, digits = digits)
  cat("The highest-density region of probability ", x$level, ": the density is over ", threshold, "\n", sep = "")
  if (!is.null(x$intervals)) print(x$intervals, digits = digits)
  invisible(x)
}
