# R's values, in the forms that the Python side reads.

# Doubles, in an array: NA becomes NaN, and one value stays a vector.
as_numbers <- function(x, name) {
  if (is.null(x)) return(NULL)
  if (is.data.frame(x)) {
    columns <- Map(as_numbers, x, sprintf("%s$%s", name, as_text(names(x))))
    return(matrix(as.double(unlist(columns, use.names = FALSE)), nrow(x), sum(vapply(columns, NCOL, 1L))))
  }
  shape <- if (is.null(dim(x))) length(x) else dim(x)
  if (is.object(x)) x <- unwrapped(x, name)
  if (!is.numeric(x) && !is.logical(x)) refuse_class(x, name)
  x <- as.double(x)
  if (anyNA(x)) x[is.na(x)] <- NaN # R's NA is a signalling NaN, on which numpy's arithmetic warns
  dim(x) <- shape
  x
}

# is.numeric() is true of some classes whose stored numbers are not their values.
unwrapped <- function(x, name) {
  if (inherits(x, c("Surv", "Surv2"))) {
    refuse("`", name, "` holds a ", class(x)[1], " object where exact numbers are needed.", kind = "TypeError")
  }
  if (!inherits(x, "integer64")) return(x)
  invoke("integer64", bits = as.array(unclass(x)), name = name)
}

refuse_class <- function(x, name) {
  kind <- if (is.factor(x)) "factor" else if (is.object(x)) class(x)[1] else typeof(x)
  remedy <- switch(kind,
    factor = "leave it out, or convert it with as.numeric(as.character()). For the bins of cut(), see binned_data()",
    formula = "give the data themselves, such as with(data, Surv(time, status))",
    list = "convert it with unlist() or data.frame()",
    "convert it with as.numeric()"
  )
  refuse("`", name, "` holds a ", kind, "; ", remedy, ".", kind = "TypeError")
}

# One number stays a scalar, and a list has one entry for each axis.
as_setting <- function(x, name) {
  if (is.null(x)) return(NULL)
  if (is.list(x)) return(unname(lapply(x, as_setting, name)))
  if (length(x) == 1) as_numbers(x, name)[[1]] else as_numbers(x, name)
}

# Valid UTF-8, since anything else crashes reticulate. Bytes of no known encoding are read as Latin-1.
as_text <- function(x) {
  if (!is.character(x)) return(x)
  for (k in seq_along(x)) {
    if (is.na(x[k])) {
      x[k] <- "NA"
    } else if (Encoding(x[k]) == "latin1") {
      x[k] <- enc2utf8(x[k])
    } else if (!validUTF8(x[k])) {
      native <- iconv(x[k], "", "UTF-8")
      x[k] <- if (is.na(native) || !validUTF8(native)) iconv(x[k], "latin1", "UTF-8") else native
    }
  }
  Encoding(x) <- "UTF-8"
  x
}

as_flag <- function(x, name) {
  if (!(is.logical(x) || is.numeric(x)) || length(x) != 1 || is.na(x)) {
    refuse("`", name, "` must be TRUE or FALSE.", kind = "TypeError")
  }
  x != 0
}

as_progress <- function(progress) if (!is.null(progress)) as_flag(progress, "progress")

as_missing <- function(na.rm) if (as_flag(na.rm, "na.rm")) "drop" else "raise"

as_bounds <- function(bounds) as_numbers(if (is.list(bounds)) do.call(rbind, bounds) else bounds, "bounds")

as_regularizer <- function(regularizer) {
  if (!is.null(regularizer) && !inherits(regularizer, "rdens_regularizer")) {
    refuse("`regularizer` must be concave(), decreasing(), increasing() or penalty(...).", kind = "TypeError")
  }
  unclass(regularizer)
}

# The options that say how to read the rows of `x`, as every fitting function takes them.
row_options <- function(x, weights, freq_weights, na.rm, name = "x") {
  if (is_table(x)) freq_weights <- table_counts(x, weights, freq_weights, name)
  list(
    weights = as_numbers(weights, "weights"),
    freq_weights = as_numbers(freq_weights, "freq_weights"),
    missing = as_missing(na.rm)
  )
}

# NULL leaves either to the data, and an empty vector forbids atoms.
tie_options <- function(step, atoms) list(step = as_setting(step, "step"), atoms = as_numbers(atoms, "atoms"))

# A sample, of points or of intervals. `expression` is what the caller wrote, and names a single variable.
as_data <- function(x, expression = NULL, name = "x") {
  if (is.null(x)) refuse("`", name, "` is NULL; if it is a column, check the spelling of its name.", kind = "TypeError")
  if (is.data.frame(x) && ncol(x) == 1 && holds_intervals(x[[1]])) {
    return(as_data(x[[1]], as.name(names(x)), name))
  }
  data <- if (holds_intervals(x)) {
    interval_parts(x, expression, name)
  } else if (is_table(x)) {
    table_parts(x, expression, name)
  } else {
    names <- if (length(dim(x)) == 2) column_names(x) else label_of(expression)
    list(kind = "points", parts = list(as_numbers(x, name)), names = names)
  }
  data["names"] <- list(as_text(data$names))
  data
}

# A data frame may hold a matrix as one column.
column_names <- function(x) {
  if (is.data.frame(x) && any(vapply(x, NCOL, 1L) > 1)) colnames(as.matrix(x[0, , drop = FALSE])) else colnames(x)
}

label_of <- function(expression) {
  if (is.name(expression)) as.character(expression) else if (is.call(expression)) deparse(expression, nlines = 1)
}

# Points to evaluate a fit at. Columns go by name, or by position if none has the name of a variable.
as_points <- function(at, variables, name) {
  if (length(variables) == 1) {
    if (!is.data.frame(at)) return(as_numbers(at, name))
    if (ncol(at) == 1) return(as_numbers(at[[1]], name))
  }
  labels <- as_text(if (is.null(dim(at))) names(at) else colnames(at))
  columns <- match(variables, labels)
  if (length(variables) > 1 && (all(is.na(columns)) || anyDuplicated(variables))) return(as_numbers(at, name))
  if (anyNA(columns)) {
    refuse("`", name, "` has no column '", variables[is.na(columns)][1], "'; it has ", toString(labels), ".")
  }
  as_numbers(if (is.null(dim(at))) at[columns] else at[, columns, drop = length(columns) == 1], name)
}

# Variables by name or by number, as Python's axes, which start at 0.
as_axes <- function(which, variables) {
  axes <- if (is.character(which)) match(as_text(which), variables) else match(which, seq_along(variables))
  if (!length(axes) || anyNA(axes) || anyDuplicated(axes)) {
    refuse("Give the names or the numbers of different variables, out of ", toString(variables), ".")
  }
  axes - 1L
}

as_whole <- function(x, name) {
  if (is.null(x)) return(NULL)
  if (!is.numeric(x) || length(x) != 1 || !isTRUE(x == round(x) && abs(x) <= .Machine$integer.max)) {
    refuse("`", name, "` must be one whole number.", kind = "TypeError")
  }
  as.integer(x)
}

# NULL leaves the seed to set.seed().
as_seed <- function(seed) if (is.null(seed)) next_seed() else as_whole(seed, "seed")

work_options <- function(n_jobs, progress) list(n_jobs = as_whole(n_jobs, "n_jobs"), progress = as_progress(progress))

resampling_options <- function(n_resamples, n_jobs, progress) {
  count <- as_setting(n_resamples, "n_resamples")
  c(list(n_resamples = count, random_state = next_seed()), work_options(n_jobs, progress))
}
