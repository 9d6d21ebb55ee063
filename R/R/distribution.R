# The fitted distribution: its functions, and draws from it.

METHODS <- c(
  density = "pdf", log = "logpdf", cdf = "cdf", survival = "sf", quantile = "ppf", hazard = "hazard",
  slope = "dlogpdf", pmf = "pmf", loglik = "loglikeobs"
)

ask <- function(fit, method, ...) invoke("evaluate", handle = handle_of(fit), method = method, arguments = list(...))

evaluate <- function(fit, method, at, name) {
  handle <- handle_of(fit)
  if (method == "loglikeobs" && is_interval_data(at)) {
    scores <- ask(fit, method, as_data(at, name = name))
    return(replace(scores, is.na(scores), NA))
  }
  points <- as_points(at, variables_of(fit), name)
  if (is.null(points)) points <- as_numbers(numeric(), name)
  values <- invoke("evaluate", handle = handle, method = method, arguments = list(points))
  if (dimension_of(fit) == 1) {
    if (anyNA(points) && is.double(values)) values[is.na(points)] <- NA
    if (!is.list(at)) names(values) <- names(at)
  }
  values
}

dmedde <- function(x, medde, log = FALSE) {
  evaluate(medde, if (log) "logpdf" else "pdf", x, "x")
}

pmedde <- function(q, medde, lower.tail = TRUE) {
  evaluate(medde, if (lower.tail) "cdf" else "sf", q, "q")
}

qmedde <- function(p, medde, lower.tail = TRUE) {
  evaluate(medde, if (lower.tail) "ppf" else "isf", p, "p")
}

rmedde <- function(n, medde, smooth = TRUE) {
  named_by_variable(medde, invoke(
    "draw",
    handle = handle_of(medde),
    n = if (length(n) > 1) length(n) else as_setting(n, "n"),
    seed = next_seed(),
    smooth = as_flag(smooth, "smooth") && class(medde)[1] == "medde"
  ))
}

# Above one dimension, a vector or the columns of a matrix get the variables' names.
named_by_variable <- function(fit, values) {
  if (dimension_of(fit) == 1) return(values)
  if (is.matrix(values)) colnames(values) <- variables_of(fit) else names(values) <- variables_of(fit)
  values
}

predict.medde <- function(object, newdata = NULL,
                          type = c("density", "log", "cdf", "survival", "quantile", "hazard", "slope", "pmf", "loglik"),
                          interval = c("none", "confidence"), level = 0.95,
                          smooth = !is.null(bandwidth), bandwidth = NULL, ...) {
  type <- match.arg(type)
  chkDots(...)
  if (is.null(newdata)) newdata <- data_of(object, type)
  if (smooth) object <- smoothed(object, bandwidth)
  values <- evaluate(object, METHODS[[type]], newdata, "newdata")
  if (match.arg(interval) == "none") return(values)
  ends <- confidence_ends(object, newdata, level, type, "newdata")
  cbind(fit = c(values), lwr = ends[, 1], upr = ends[, 2])
}

# The data, in the variables of a fit or of a distribution derived from it. Only a score takes intervals.
data_of <- function(fit, type) {
  phi <- handle_of(fit)$phi
  if (!is_of_intervals(fit)) return(phi[, columns_of(fit)])
  if (type != "loglik") {
    refuse("The data are intervals, so give `newdata`; fitted() has the likelihood of each interval.")
  }
  interval_data(phi[, 1], phi[, 2], window = if (ncol(phi) > 3) phi[, 3:4, drop = FALSE])
}

simulate.medde <- function(object, nsim = 1, seed = NULL, n = nobs(object), ...) {
  chkDots(...)
  if (!exists(".Random.seed", globalenv(), inherits = FALSE)) next_seed()
  before <- get(".Random.seed", globalenv())
  if (!is.null(seed)) {
    on.exit(assign(".Random.seed", before, globalenv()))
    set.seed(seed)
  }
  samples <- replicate(nsim, rmedde(n, object, smooth = FALSE), simplify = FALSE)
  structure(
    samples,
    names = sprintf("sim_%d", seq_along(samples)), row.names = seq_len(n), class = "data.frame",
    seed = if (is.null(seed)) before else structure(seed, kind = as.list(RNGkind()))
  )
}

as.function.medde <- function(x, type = "density", ...) {
  fit <- x
  method <- METHODS[[match.arg(type, names(METHODS))]]
  function(x) evaluate(fit, method, x, "x")
}

as.data.frame.medde <- function(x, row.names = NULL, optional = FALSE, level = NULL, ...) {
  if (dimension_of(x) > 2) refuse("A table needs one or two dimensions; take marginal(fit, c(i, j)) first.")
  table <- if (dimension_of(x) == 1) {
    data.frame(x = x$x, density = x$y, row.names = row.names)
  } else {
    data.frame(expand.grid(x = x$x, y = x$y, KEEP.OUT.ATTRS = FALSE), density = c(x$z), row.names = row.names)
  }
  if (!is.null(level)) {
    table[c("lwr", "upr")] <- confidence_ends(x, x$x, level, "density", "x") * if (is.null(x$mass)) 1 else x$mass
  }
  table
}
