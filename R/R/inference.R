# Confidence intervals, the bootstrap, and the test of a fit's class.

confint.medde <- function(object, parm, level = 0.95,
                          type = c("density", "cdf", "survival", "quantile", "hazard"), ...) {
  type <- match.arg(type)
  chkDots(...)
  if (missing(parm)) {
    quartiles <- c(0.25, 0.5, 0.75)
    parm <- if (type == "quantile" || dimension_of(object) > 1) quartiles else qmedde(quartiles, object)
  }
  ends <- confidence_ends(object, parm, level, type, "parm")
  at <- c(as_points(parm, variables_of(object), "parm"))
  dimnames(ends) <- list(if (type == "quantile") percent(at) else significant(at), end_names(level))
  ends
}

confidence_ends <- function(fit, at, level, type, name) {
  if (!type %in% c("density", "cdf", "survival", "quantile", "hazard")) {
    refuse(
      'Intervals are for the types "density", "cdf", "survival", "quantile" and "hazard"; ',
      "see bootstrap_fit() for others."
    )
  }
  ends <- invoke(
    "conf_int",
    handle = single_fit(fit, "A confidence interval"), at = as_points(at, variables_of(fit), name),
    level = as_setting(level, "level"), of = METHODS[[type]]
  )
  ends[is.na(ends)] <- NA
  ends
}

end_names <- function(level) percent(0.5 + c(-0.5, 0.5) * level, " ")

bootstrap_fit <- function(fit, statistic, n_resamples = 1000, source = c("auto", "data", "smooth"),
                          bandwidth = NULL, progress = NULL) {
  is_given <- inherits(fit, "rdens_conditional")
  handle <- if (is_given) fit$state else single_fit(fit, "bootstrap_fit()")
  rebuilt <- function(fields) if (is_given) new_conditional(fields, fit$terms) else new_fit(fields)
  statistic <- match.fun(statistic)
  estimate <- statistic(fit)
  failure <- NULL # an error in `statistic` loses its class on the way through Python, so it is kept here
  measure <- function(fields) {
    withCallingHandlers(
      as_numbers(c(statistic(rebuilt(with_plain_vectors(fields)))), "statistic"),
      error = function(e) failure <<- e
    )
  }
  options <- list(source = match.arg(source), bandwidth = as_setting(bandwidth, "bandwidth"))
  if (is_given && (options$source == "smooth" || !is.null(bandwidth))) {
    refuse("A fit with covariates resamples its rows; leave out `source` and `bandwidth`.")
  }
  options <- c(if (!is_given) options, resampling_options(n_resamples, NULL, progress))
  found <- tryCatch(
    invoke(if (is_given) "conditional_bootstrap" else "bootstrap", handle = handle, statistic = measure, options = options),
    error = function(e) stop(if (is.null(failure)) e else failure)
  )
  new_bootstrap(found, names(c(estimate)))
}

new_bootstrap <- function(found, labels = NULL) {
  found$replicates[is.na(found$replicates)] <- NA
  names(found$estimate) <- names(found$standard_error) <- colnames(found$replicates) <- labels
  structure(found[names(found) != "kind"], class = "rdens_bootstrap")
}

confint.rdens_bootstrap <- function(object, parm, level = 0.95, method = c("widened", "percentile"), ...) {
  chkDots(...)
  ends <- invoke(
    "bootstrap_interval",
    estimate = as_numbers(object$estimate, "estimate"), replicates = as_numbers(object$replicates, "replicates"),
    level = as_setting(level, "level"), method = match.arg(method)
  )
  dimnames(ends) <- list(names(object$estimate), end_names(level))
  if (missing(parm)) ends else ends[parm, , drop = FALSE]
}

print.rdens_bootstrap <- function(x, digits = getOption("digits"), ...) {
  cat("Bootstrap of ", nrow(x$replicates), " resamples from the ", x$source, "\n", sep = "")
  print(cbind(estimate = x$estimate, `std. error` = x$standard_error), digits = digits)
  invisible(x)
}

as.data.frame.rdens_bootstrap <- function(x, ...) as.data.frame(x$replicates, ...)

test_fit <- function(fit, n_resamples = 999, n_jobs = NULL, progress = NULL) {
  test <- invoke(
    "test_fit",
    handle = single_fit(fit, "test_fit()"), options = resampling_options(n_resamples, n_jobs, progress)
  )
  new_test(test, paste("Monte Carlo test of the class:", fit$description), toString(fit$variables))
}

new_test <- function(fields, method, data.name) {
  if (!is.null(fields$statistic)) {
    names(fields$statistic) <- "D"
    fields$parameter <- c(resamples = length(fields$null_distribution))
  }
  structure(c(fields[names(fields) != "kind"], method = method, data.name = data.name), class = "htest")
}
