# Showing a fit. Only summary() needs Python.

print.medde <- function(x, digits = getOption("digits"), ...) {
  cat("Convex density estimate of ", paste(x$variables, collapse = ", "), ": ", x$description, "\n", sep = "")
  values <- c(
    observations = x$nobs, alpha = x$alpha, lam = x$lam, knots = NROW(x$knots),
    logLik = x$logLik, `duality gap` = signif(x$duality_gap, 2)
  )
  values <- values[!is.na(values)]
  cat(paste(names(values), vapply(values, format, "", digits = digits), collapse = ", "), "\n", sep = "")
  cat("Status: ", x$status, " (certificate: ", x$scope, ")\n", sep = "")
  invisible(x)
}

summary.medde <- function(object, ...) {
  text <- invoke("summary", state = state_of(object), data = data_of(object))
  fields <- object[c("status", "logLik", "entropy", "duality_gap", "alpha", "lam", "nobs")]
  structure(c(fields, text = text), class = "summary.medde")
}

print.summary.medde <- function(x, ...) {
  writeLines(x$text)
  invisible(x)
}

logLik.medde <- function(object, ...) {
  structure(object$logLik, df = NA_real_, nobs = object$nobs, class = "logLik")
}

nobs.medde <- function(object, ...) object$nobs

plot.medde <- function(x, xlab = x$variables[1], ylab = c(x$variables[-1], "density")[1], ...) {
  check_drawable(x)
  curve <- function(..., type = "l", log = "", ylim = if (!grepl("y", log)) range(0, x$y)) {
    plot(x$x, x$y, type = type, log = log, ylim = ylim, xlab = xlab, ylab = ylab, ...)
  }
  if (is.null(x$z)) curve(...) else contour(x$x, x$y, x$z, xlab = xlab, ylab = ylab, ...)
  invisible(x)
}

lines.medde <- function(x, ...) {
  check_drawable(x)
  if (is.null(x$z)) lines(x$x, x$y, ...) else contour(x$x, x$y, x$z, add = TRUE, ...)
  invisible(x)
}

check_drawable <- function(fit) {
  if (is.null(fit$x)) stop("A fit in three dimensions has no picture; draw slices with dmedde().", call. = FALSE)
}
