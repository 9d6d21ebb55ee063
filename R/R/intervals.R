# Censored, grouped and rounded data.

interval_data <- function(lower, upper) {
  new_intervals("intervals", lower = lower, upper = upper)
}

right_censored <- function(time, event) {
  new_intervals("right_censored", time = time, event = event, .variable = label_of(substitute(time)))
}

rounded_data <- function(x, step) {
  new_intervals("rounded", x = x, step = step, .variable = label_of(substitute(x)))
}

binned_data <- function(counts, breaks) {
  new_intervals("histogram", counts = counts, breaks = breaks)
}

# A single number serves every row, so it stays a scalar, unless it is the only row or a count.
new_intervals <- function(.kind, ..., .variable = NULL) {
  columns <- list(...)
  convert <- if (.kind == "histogram" || all(lengths(columns) == 1)) as_numbers else as_setting
  ends <- invoke("intervals", data = list(kind = .kind, parts = unname(Map(convert, columns, names(columns)))))
  table <- as.data.frame(ends[!vapply(ends, is.null, NA)])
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
    parts <- lapply(c("lower", "upper", "count"), function(column) as_numbers(x[[column]], name))
    return(list(kind = "intervals", parts = parts, names = attr(x, "variable")))
  }
  if (is_call_of(expression, "with")) expression <- expression[[length(expression)]]
  if (is_call_of(expression, "Surv")) expression <- expression[[2]]
  type <- if (inherits(x, "Surv2")) "Surv2" else attr(x, "type")
  list(kind = "Surv", parts = list(as_numbers(unclass(x), name), as_text(type)), names = label_of(expression))
}

# With or without a package's name before it.
is_call_of <- function(expression, name) is.call(expression) && name %in% as.character(expression[[1]])
