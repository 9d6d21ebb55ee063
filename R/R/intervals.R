# Censored, truncated, grouped and rounded data.

WINDOW_COLUMNS <- c("window_lower", "window_upper")

interval_data <- function(lower, upper, window = NULL) {
  new_intervals("intervals", lower = lower, upper = upper, .more = list(counts = NULL, as_window(window)))
}

right_censored <- function(time, event, entry = NULL) {
  new_intervals(
    "right_censored",
    time = time, event = event, .more = list(as_setting(entry, "entry")), .variable = label_of(substitute(time))
  )
}

rounded_data <- function(x, step) {
  new_intervals("rounded", x = x, step = step, .variable = label_of(substitute(x)))
}

binned_data <- function(counts, breaks) {
  new_intervals("histogram", counts = counts, breaks = breaks)
}

# A list of the two ends, each a number, one for each row, or NULL.
as_window <- function(window) {
  if (is.null(window)) return(NULL)
  if (is.matrix(window) && !is.object(window)) window <- as.data.frame(window)
  if (length(window) != 2) {
    refuse("`window` must be c(lo, hi), or list(lo, hi) where each is a number, one for each row, or NULL.")
  }
  ends <- lapply(1:2, function(k) as_setting(window[[k]], "window"))
  if (anyNA(ends)) refuse("An end of `window` is NA for every row; write an open end as -Inf or Inf.")
  ends
}

# A single number serves every row, so it stays a scalar, unless it is the only row or a count.
# `.more` holds any further arguments, already converted.
new_intervals <- function(.kind, ..., .more = NULL, .variable = NULL) {
  columns <- list(...)
  convert <- if (.kind == "histogram" || all(lengths(columns) == 1)) as_numbers else as_setting
  parts <- unname(c(Map(convert, columns, names(columns)), .more))
  ends <- invoke("intervals", data = list(kind = .kind, parts = parts))
  table <- data.frame(lower = ends$lower, upper = ends$upper)
  table$count <- ends$count
  if (length(ends$window)) table[WINDOW_COLUMNS] <- ends$window
  structure(table, variable = .variable, class = c("rdens_intervals", "data.frame"))
}

holds_intervals <- function(x) is.object(x) && inherits(x, c("Surv", "Surv2", "histogram", "rdens_intervals"))

# A data frame may hold them as its only column.
is_interval_data <- function(x) holds_intervals(x) || (is.data.frame(x) && ncol(x) == 1 && holds_intervals(x[[1]]))

interval_parts <- function(x, expression, name) {
  if (inherits(x, "histogram")) {
    parts <- list(as_numbers(x$counts, "counts"), as_numbers(x$breaks, "breaks"))
    return(list(kind = "histogram", parts = parts, names = x$xname))
  }
  if (inherits(x, "rdens_intervals")) {
    if (!all(c("lower", "upper") %in% names(x))) refuse("`", name, "` has lost its column lower or upper.")
    columns <- function(names) lapply(names, function(column) as_numbers(x[[column]], name))
    parts <- c(columns(c("lower", "upper", "count")), if (any(WINDOW_COLUMNS %in% names(x))) list(columns(WINDOW_COLUMNS)))
    return(list(kind = "intervals", parts = parts, names = attr(x, "variable")))
  }
  type <- if (inherits(x, "Surv2")) "Surv2" else attr(x, "type")
  list(kind = "Surv", parts = list(as_numbers(unclass(x), name), as_text(type)), names = time_label(expression, type))
}

# The variable of a Surv object is its time; with a start and a stop, it is the stop.
time_label <- function(expression, type) {
  if (is_call_of(expression, "with")) expression <- argument_of(expression, function(data, expr, ...) NULL, "expr")
  if (is_call_of(expression, "Surv")) {
    time <- if (identical(type, "counting")) "time2" else "time"
    expression <- argument_of(expression, function(time, time2, event, type, origin) NULL, time)
  }
  label_of(expression)
}

# What a call gives for one argument of `signature`; or the whole call, if that is hidden, as by `...`.
argument_of <- function(call, signature, name) {
  matched <- tryCatch(match.call(signature, call, envir = emptyenv()), error = function(e) NULL)
  if (is.null(matched[[name]])) call else matched[[name]]
}

# With or without a package's name before it.
is_call_of <- function(expression, name) is.call(expression) && name %in% as.character(expression[[1]])
