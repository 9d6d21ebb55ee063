# Densities given covariates: kde_convex(y ~ x + g, data).

# `named` holds the arguments that only a fit without covariates takes.
fit_formula <- function(formula, data, named, model, fit) {
  given <- names(Filter(Negate(is.null), named))
  if (length(given)) refuse("With a formula the model is chosen from the data; leave out `", given[1], "`.")
  frame <- frame_of(formula, data)
  terms <- attr(frame, "terms")
  if (!attr(terms, "response") || !length(attr(terms, "term.labels"))) {
    refuse("The formula needs a response and some covariates, as in y ~ x + g.")
  }
  left <- formula[[2]]
  if (is_call_of(left, "Surv") || is_call_of(left, "right_censored")) left <- left[[2]]
  used <- rowSums(attr(terms, "factors")) > 0
  fields <- invoke(
    "conditional",
    response = as_response(frame[[1]]), name = as_text(label_of(left)), covariates = as_covariates(frame[used]),
    model = model, fit = fit
  )
  new_conditional(fields, terms)
}

new_conditional <- function(fields, terms = NULL) {
  structure(c(fields[names(fields) != "kind"], list(terms = terms)), class = "rdens_conditional")
}

frame_of <- function(formula, data) {
  tryCatch(
    stats::model.frame(formula, data, na.action = stats::na.pass),
    error = function(e) refuse("The formula cannot be computed from the data: ", conditionMessage(e))
  )
}

as_response <- function(y) if (holds_intervals(y)) as_data(y) else as_column(y, "the response")

as_column <- function(x, name) {
  if (is.character(x)) x <- factor(x)
  if (!is.factor(x)) return(list(values = as_numbers(x, name), levels = NULL))
  list(values = as_numbers(as.integer(x), name), levels = as.list(as_text(levels(x))))
}

# A matrix, such as poly(x, 2), gives a covariate for each of its columns.
as_covariates <- function(frame) {
  columns <- do.call(data.frame, c(lapply(frame, function(x) if (is.matrix(x)) unclass(x) else x), check.names = FALSE))
  stats::setNames(Map(as_column, columns, names(columns)), as_text(names(columns)))
}

# A fit that was read from a file has no formula, and takes its covariates by name.
new_rows <- function(object, newdata) {
  if (is.null(newdata)) return(NULL)
  as_covariates(if (is.null(object$terms)) newdata else frame_of(stats::delete.response(object$terms), newdata))
}

ask_rows <- function(object, newdata, method, at = NULL, seed = NULL) {
  invoke(
    "conditional_predict",
    state = object$state, covariates = new_rows(object, newdata), method = method, at = at, seed = seed
  )
}

predict.rdens_conditional <- function(object, newdata = NULL, type = "mean", at = NULL, ...) {
  chkDots(...)
  summaries <- c(mean = "mean", median = "median", sd = "std", variance = "var", mode = "mode", entropy = "entropy")
  type <- match.arg(type, c(names(summaries), names(METHODS)))
  if (length(object$categories) && type %in% c("mean", "pmf")) {
    if (is.null(at)) at <- object$categories
    chances <- lapply(at, function(label) ask_rows(object, newdata, "pmf", as_text(as.character(label))))
    return(matrix(unlist(chances), ncol = length(at), dimnames = list(NULL, at)))
  }
  if (type %in% names(summaries)) return(unlist(ask_rows(object, newdata, summaries[[type]])))
  if (is.null(at)) refuse("type = \"", type, "\" needs `at`: probabilities for quantiles, and otherwise responses.")
  if (type == "loglik") return(ask_rows(object, newdata, "loglikeobs", as_response(at)))
  values <- ask_rows(object, newdata, METHODS[[type]], matrix(as_numbers(at, "at")))
  structure(t(values), dimnames = list(NULL, format(at, trim = TRUE)))
}

simulate.rdens_conditional <- function(object, nsim = 1, seed = NULL, newdata = NULL, ...) {
  draws <- as.data.frame(t(ask_rows(object, newdata, "rvs", as_whole(nsim, "nsim"), as_seed(seed))))
  if (length(object$categories)) draws[] <- lapply(draws, factor, seq_along(object$categories) - 1, object$categories)
  stats::setNames(draws, paste0("sim_", seq_along(draws)))
}

field_of_conditional <- function(object, name) invoke("conditional_field", state = object$state, name = name)

residuals.rdens_conditional <- function(object, type = c("quantile", "pit"), ...) {
  pit <- field_of_conditional(object, "pit")
  if (match.arg(type) == "pit") pit else stats::qnorm(pit)
}

logLik.rdens_conditional <- function(object, ...) {
  structure(field_of_conditional(object, "llf"), df = NA_real_, nobs = object$nobs, class = "logLik")
}

nobs.rdens_conditional <- function(object, ...) object$nobs

print.rdens_conditional <- function(x, ...) {
  cat("Convex density estimate of ", x$response, " given ", toString(x$covariates), "\n", sep = "")
  cat("observations ", x$nobs, ", duality gap ", signif(x$duality_gap, 2), "\nStatus: ", x$status, "\n", sep = "")
  invisible(x)
}

summary.rdens_conditional <- function(object, ...) {
  new_summary(object, list(), invoke("conditional_summary", state = object$state))
}

plot.rdens_conditional <- function(x, covariate = NULL, which = "centiles", given = NULL, levels = NULL,
                                   xlab = NULL, ylab = NULL, ..., xlim = NULL, ylim = NULL, log = NULL,
                                   col = NULL, lty = NULL, lwd = NULL) {
  kinds <- c(centiles = "centiles", residuals = "residuals", pit = "pit", PICTURES[1:4])
  options <- list(
    x = as_text(covariate), kind = kinds[[match.arg(which, names(kinds))]], levels = as_numbers(levels, "levels"),
    given = if (length(given)) lapply(given, function(value) as_text(as.vector(value)))
  )
  view <- list(log = as_text(log), xlim = as_numbers(xlim, "xlim"), ylim = as_numbers(ylim, "ylim"), over = FALSE)
  panel <- invoke("conditional_scene", state = x$state, options = options, view = view)
  panel[c("xlim", "ylim")] <- lapply(panel[c("xlim", "ylim")], unlist)
  draw_panel(restyled(list(panel), col, lty, lwd)[[1]], xlab, ylab, xaxt = if (length(panel$ticks)) "n" else "s", ...)
  if (length(panel$ticks)) graphics::axis(1, seq_along(panel$ticks) - 1, panel$ticks)
  invisible(x)
}
