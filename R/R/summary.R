# Printing a fit, and its summary.

print.medde <- function(x, digits = getOption("digits"), ...) {
  cat("Convex density estimate of ", toString(x$variables), ": ", x$description, "\n", sep = "")
  values <- c(
    observations = x$nobs, alpha = x$alpha, lam = x$lam, knots = NROW(x$knots),
    logLik = x$logLik, `duality gap` = signif(x$duality_gap, 2)
  )
  values <- values[!is.na(values)]
  cat(paste(names(values), vapply(values, format, "", digits = digits), collapse = ", "), "\n", sep = "")
  print_reading(x)
  cat("Status: ", x$status, " (certificate: ", x$scope, ")\n", sep = "")
  invisible(x)
}

# The sentences on how the windows and the ties were read. A fit from an earlier release has only its atoms.
reading_of <- function(fit) {
  fields <- unclass(fit)
  if (!is.null(fields$reading)) return(strsplit(fields$reading, "\n")[[1]])
  masses <- toString(sprintf("%.3g at %.6g", fields$atom_masses, fields$atoms))
  sprintf("Point masses: %s", masses[nzchar(masses)])
}

print_reading <- function(fit) writeLines(strwrap(reading_of(fit), getOption("width")))

# Most fits hold all that a summary shows. The others, which lack their misfit, need Python.
summary.medde <- function(object, ...) {
  fields <- unclass(object)
  if (is.null(fields$misfit)) fields <- invoke("for_summary", handle = handle_of(object))
  entries <- c(fit_entries(fields), median_entry(object))
  blocks <- list(`Convex density estimate` = entries, Certificate = certificate_entries(fields))
  new_summary(fields, blocks, fields$notes)
}

significant <- function(values) sprintf("%.6g", values)

NOT_REACHED <- "not reached"

# `probs` is named by the entries' labels.
quantile_entries <- function(fit, probs) {
  values <- reached(fit, probs)
  structure(ifelse(is.na(values), NOT_REACHED, significant(values)), names = names(probs))
}

# Only for intervals, since the summary of exact values needs no Python.
median_entry <- function(fit) if (is_of_intervals(fit)) quantile_entries(fit, c(Median = 0.5))

data_entries <- function(fields) {
  counts <- c(Observations = fields$nobs, unlist(fields$counts))
  counts[] <- sprintf("%.0f", counts)
  c(Variable = paste(fields$variables, collapse = ", "), counts)
}

likelihood_entries <- function(fields) {
  c(
    `Log-likelihood` = sprintf("%.8g", fields$logLik),
    Misfit = sprintf("%.3g (%s)", fields$misfit, if (fields$rejected) "REJECTED" else "not rejected")
  )
}

converged_entry <- function(fields) if (fields$status == "OPTIMAL") "yes" else "NO"

fit_entries <- function(fields) {
  c(
    data_entries(fields),
    Class = fields$description,
    alpha = significant(fields$alpha),
    lam = if (!is.na(fields$lam)) significant(fields$lam),
    Knots = NROW(fields$knots),
    likelihood_entries(fields)
  )
}

certificate_entries <- function(fields) {
  values <- sprintf(
    c("%.10g", "%.10g", "%.1e", "%.1e", "%.1e", "%.1e", "%.0e"),
    c(
      fields$primal_value, fields$dual_value, fields$duality_gap, fields$relative_gap,
      fields$primal_infeasibility, fields$dual_infeasibility, fields$tol
    )
  )
  names(values) <- c(
    "Primal value", "Dual value", "Duality gap", "Relative gap", "Primal infeasibility", "Dual infeasibility",
    "Tolerance"
  )
  c(Scope = fields$scope, values, Converged = converged_entry(fields))
}

# `blocks` are named vectors of text, each under its title.
new_summary <- function(fields, blocks, notes) {
  kept <- c("status", "logLik", "duality_gap", "alpha", "lam", "nobs", "misfit")
  summary <- c(fields[match(kept, names(fields), 0L)], list(blocks = blocks, notes = notes[nzchar(notes)]))
  class(summary) <- "summary.medde"
  summary
}

print.summary.medde <- function(x, ...) {
  blocks <- .subset2(x, "blocks")
  lines <- NULL
  for (k in seq_along(blocks)) {
    lines <- c(lines, names(blocks)[k], sprintf("  %-22s %s", names(blocks[[k]]), blocks[[k]]))
  }
  writeLines(paste(c(lines, .subset2(x, "notes")), collapse = "\n"))
  invisible(x)
}

as.data.frame.summary.medde <- function(x, ...) {
  values <- unlist(x$blocks, use.names = FALSE)
  data.frame(
    section = rep(names(x$blocks), lengths(x$blocks)),
    item = unlist(lapply(x$blocks, names), use.names = FALSE),
    value = replace(values, values == NOT_REACHED, NA)
  )
}
