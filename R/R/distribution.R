# The fitted distribution.

evaluate <- function(fit, method, at, name, smoothing = NULL) {
  state <- state_of(fit)
  if (dimension_of(fit) == 1 && is.data.frame(at) && ncol(at) == 1) at <- at[[1]]
  values <- invoke("evaluate", state = state, method = method, at = as_numbers(at, name), smoothing = smoothing)
  if (dimension_of(fit) == 1) {
    values[is.na(at)] <- NA
    names(values) <- names(at)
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
  invoke(
    "draw",
    state = state_of(medde),
    n = if (length(n) > 1) length(n) else as_setting(n, "n"),
    seed = sample.int(.Machine$integer.max, 4),
    data = if (smooth) data_of(medde)
  )
}

predict.medde <- function(object, newdata = NULL, type = c("density", "log", "cdf", "quantile", "hazard"),
                          interval = c("none", "confidence"), level = 0.95,
                          smooth = !is.null(bandwidth), bandwidth = NULL, ...) {
  type <- match.arg(type)
  chkDots(...)
  if (is.null(newdata)) newdata <- object$phi[, -ncol(object$phi)]
  if (is.data.frame(newdata) && all(object$variables %in% names(newdata))) newdata <- newdata[object$variables]
  method <- c(density = "pdf", log = "logpdf", cdf = "cdf", quantile = "ppf", hazard = "hazard")[[type]]
  smoothing <- if (smooth) c(data_of(object), list(bandwidth = as_setting(bandwidth, "bandwidth")))
  values <- evaluate(object, method, newdata, "newdata", smoothing)
  if (match.arg(interval) == "none") return(values)
  if (type != "density" || smooth) {
    stop("Intervals are for the density of the fit itself: leave out `type` and `smooth`.", call. = FALSE)
  }
  ends <- invoke(
    "conf_int",
    state = object$state, data = data_of(object), at = as_numbers(newdata, "newdata"), level = level
  )
  cbind(fit = c(values), lwr = ends[, 1], upr = ends[, 2])
}
