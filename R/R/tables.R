# Tables of counts, as from table(), xtabs() or ftable(): the names are the values, and the entries count them.

is_table <- function(x) inherits(x, c("table", "ftable"))

# One row for each cell that is not empty, in the order of `table_counts`.
table_parts <- function(x, expression, name) {
  x <- as.table(x)
  cells <- arrayInd(filled_cells(x, name), dim(x))
  columns <- lapply(seq_along(dim(x)), function(k) label_values(dimnames(x)[[k]][cells[, k]], name))
  variables <- names(dimnames(x))
  if (is.null(variables) || !all(nzchar(variables))) {
    if (is_call_of(expression, "table") && length(expression) > 1) expression <- expression[[2]]
    variables <- if (length(columns) == 1) label_of(expression)
  }
  list(kind = "points", parts = list(do.call(cbind, columns)), names = variables)
}

table_counts <- function(x, weights, freq_weights, name) {
  if (!is.null(weights) || !is.null(freq_weights)) {
    refuse("`", name, "` is a table, whose counts are its weights; leave out weights and freq_weights.")
  }
  x <- as.table(x)
  as_numbers(x[filled_cells(x, name)], name)
}

# Shares are refused, since the fit depends on the size of the sample, which they have lost.
filled_cells <- function(x, name) {
  if (!is.numeric(x) || !all(is.finite(x) & x >= 0 & abs(x - round(x)) <= 1e-6)) {
    refuse(
      "`", name, "` is a table whose entries are not all counts. For shares, multiply them by the sample size ",
      "and round; for sums of weights, give the rows themselves with `weights`."
    )
  }
  if (!any(x > 0.5)) refuse("`", name, "` is a table of no observations.")
  which(c(x) > 0.5)
}

# FALSE and TRUE are 0 and 1, as in a logical vector.
label_values <- function(labels, name) {
  values <- suppressWarnings(as.numeric(labels))
  values[labels %in% "FALSE"] <- 0
  values[labels %in% "TRUE"] <- 1
  words <- labels[is.na(values) & !labels %in% c(NA, "NA", "NaN")]
  if (length(words) || !length(labels)) {
    refuse(
      "`", name, "` is a table whose names are not numbers",
      if (length(words)) paste0(", such as '", as_text(words[1]), "'"),
      ". For the bins of cut(), see binned_data(); to fit the counts themselves, use as.vector().",
      kind = "TypeError"
    )
  }
  values
}
