# The two ways to fit.

medde <- function(x, v = 300, lambda = 0.5, alpha = 1, Dorder = 1, w = NULL, mass = 1,
                  rtol = 1e-6, verb = 0, control = NULL) {
  fit <- invoke(
    "medde",
    x = as_numbers(x, "x"),
    names = variable_names(x, substitute(x)),
    v = if (!missing(v)) as_setting(v, "v"),
    lam = if (!missing(lambda)) as_setting(lambda, "lambda"),
    alpha = as_setting(alpha, "alpha"),
    dorder = as_setting(Dorder, "Dorder"),
    w = as_numbers(w, "w"),
    rtol = as_setting(rtol, "rtol")
  )
  class(fit) <- "medde"
  if (verb > 0) print(summary(fit))
  fit
}

kde_convex <- function(x, alpha = NULL, regularizer = concave(), weights = NULL, freq_weights = NULL,
                       bounds = NULL, grid = NULL, na.rm = FALSE, method = "auto", solver = NULL,
                       tol = NULL, maxiter = NULL, start = NULL, progress = NULL) {
  if (!inherits(regularizer, "rdens_regularizer")) {
    stop("`regularizer` must be concave(), decreasing(), increasing() or penalty(...).", call. = FALSE)
  }
  fit <- invoke(
    "kde_convex",
    x = as_numbers(x, "x"),
    names = variable_names(x, substitute(x)),
    regularizer = unclass(regularizer),
    bounds = as_numbers(if (is.list(bounds)) do.call(rbind, bounds) else bounds, "bounds"),
    start = if (!is.null(start)) state_of(start),
    model = list(
      alpha = as_setting(alpha, "alpha"),
      weights = as_numbers(weights, "weights"),
      freq_weights = as_numbers(freq_weights, "freq_weights"),
      grid = as_setting(grid, "grid"),
      missing = if (isTRUE(na.rm)) "drop" else "raise"
    ),
    fit = list(
      method = method, solver = solver, tol = as_setting(tol, "tol"),
      maxiter = as_setting(maxiter, "maxiter"), progress = progress
    )
  )
  class(fit) <- "medde"
  fit
}

new_regularizer <- function(kind, ...) {
  structure(list(kind = kind, ...), class = "rdens_regularizer")
}

concave <- function() new_regularizer("Concave")

decreasing <- function() new_regularizer("Decreasing")

increasing <- function() new_regularizer("Increasing")

penalty <- function(p = 1, order = 2, lam = NULL, budget = NULL) {
  new_regularizer(
    "Penalty",
    p = as_setting(p, "p"), order = as_setting(order, "order"),
    lam = as_setting(lam, "lam"), budget = as_setting(budget, "budget")
  )
}

state_of <- function(fit) {
  if (!inherits(fit, "medde") || is.null(fit$state)) {
    stop("This is not a fit from rdens::medde() or kde_convex(); fit the data again with one.", call. = FALSE)
  }
  fit$state
}

data_of <- function(fit) {
  list(phi = fit$phi, weights = as_numbers(fit$weights, "weights"))
}

dimension_of <- function(fit) ncol(fit$phi) - 1
