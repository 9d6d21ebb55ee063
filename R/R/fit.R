# The ways to fit one density.

medde <- function(x, v = 300, lambda = 0.5, alpha = 1, Dorder = 1, w = NULL, mass = 1,
                  rtol = 1e-6, verb = 0, control = NULL) {
  expression <- substitute(x)
  if (is_table(x)) {
    advice <- "medde() fits a table's entries, not its names. For the values with their counts, use kde_convex()."
    warning(warningCondition(advice, class = c("rdens_UserWarning", "rdens_warning")))
    x <- unclass(x)
  }
  fit <- new_fit(invoke(
    "medde",
    data = as_data(x, expression),
    v = if (!missing(v)) as_setting(v, "v"),
    lam = if (!missing(lambda)) as_setting(lambda, "lambda"),
    alpha = as_setting(alpha, "alpha"),
    dorder = as_setting(Dorder, "Dorder"),
    w = as_numbers(w, "w"),
    rtol = as_setting(rtol, "rtol")
  ))
  if (verb > 0) print(summary(fit))
  fit
}

kde_convex <- function(x, alpha = NULL, regularizer = NULL, weights = NULL, freq_weights = NULL,
                       bounds = NULL, grid = NULL, na.rm = FALSE, method = "auto", solver = NULL,
                       tol = NULL, maxiter = NULL, start = NULL, progress = NULL, scale = NULL,
                       step = NULL, atoms = NULL, data = NULL) {
  if (inherits(x, "formula")) {
    if (is.null(data) && is.list(alpha)) { # kde_convex(y ~ x, data)
      data <- alpha
      alpha <- NULL
    }
    counts <- lapply(list(substitute(weights), substitute(freq_weights)), eval, data, parent.frame())
    rows <- row_options(NULL, counts[[1]], counts[[2]], na.rm)
    return(fit_formula(
      x, data, mget(c("alpha", "regularizer", "scale", "grid", "solver", "start")),
      c(list(bounds = as_bounds(bounds)), rows, tie_options(step, atoms)),
      list(
        method = as_text(method), tol = as_setting(tol, "tol"), maxiter = as_setting(maxiter, "maxiter"),
        progress = as_progress(progress)
      )
    ))
  }
  if (!is.null(data)) refuse("`data` goes with a formula, as in kde_convex(y ~ x, data); leave it out.")
  model <- list(
    alpha = as_setting(alpha, "alpha"), regularizer = as_regularizer(regularizer), scale = as_text(scale),
    bounds = as_bounds(bounds), grid = as_setting(grid, "grid")
  )
  new_fit(invoke(
    "kde_convex",
    data = as_data(x, substitute(x)),
    model = c(model, row_options(x, weights, freq_weights, na.rm), tie_options(step, atoms)),
    fit = list(
      method = as_text(method), solver = as_text(solver), tol = as_setting(tol, "tol"),
      maxiter = as_setting(maxiter, "maxiter"), progress = as_progress(progress)
    ),
    start = if (!is.null(start)) single_fit(start, "`start`")
  ))
}

new_regularizer <- function(kind, ...) {
  regularizer <- list(kind = kind, ...)
  class(regularizer) <- "rdens_regularizer"
  regularizer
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

print.rdens_regularizer <- function(x, ...) {
  settings <- unlist(x[-1])
  cat(tolower(x$kind), "(", toString(sprintf("%s = %g", names(settings), settings)), ")\n", sep = "")
  invisible(x)
}

renyi_family <- function(alpha) {
  alpha <- as_setting(alpha, "alpha")
  bound <- function(method) {
    force(method)
    function(x) invoke("family", alpha = alpha, method = method, at = as_numbers(x, "x"))
  }
  methods <- sapply(c("link", "inverse_link", "psi", "conjugate"), bound, simplify = FALSE)
  c(invoke("family", alpha = alpha, method = NULL, at = NULL), methods)
}

star_velocities <- function(kind = c("radial", "rotational")) invoke("star_velocities", kind = match.arg(kind))
