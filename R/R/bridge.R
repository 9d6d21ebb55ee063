# Finding the Python side, and calling it.

bridge <- new.env()

# reticulate looks for a module in the virtual environment "r-<module>".
ENVIRONMENT <- "r-rdens"

python_call <- function() {
  if (is.null(bridge$call)) {
    bridge$call <- tryCatch(
      {
        reticulate::import("rdens")
        reticulate::import("rdens.interop.reticulate")$call
      },
      error = function(e) {
        stop(
          "The Python side of rdens was not found. Run\n",
          '  rdens::install_rdens("<a clone of rdens, or its git URL>")\n',
          "and restart R. (reticulate said: ", strsplit(conditionMessage(e), "\n")[[1]][1], ")",
          call. = FALSE
        )
      }
    )
  }
  bridge$call
}

rdens_available <- function() {
  !inherits(try(python_call(), silent = TRUE), "try-error")
}

install_rdens <- function(source, python = NULL) {
  if (missing(source) || !is.character(source) || length(source) != 1) {
    stop("`source` must be the path of a clone of rdens, or its git URL.", call. = FALSE)
  }
  if (grepl("^[a-z+]+://", source)) {
    source <- sub("^(git\\+)?", "git+", source)
  } else if (grepl("^git@", source)) {
    source <- paste0("git+ssh://", sub(":", "/", source))
  } else if (file.exists(file.path(source, "pyproject.toml"))) {
    source <- normalizePath(source)
  } else {
    stop(
      "'", source, "' is neither a git URL nor a folder with a pyproject.toml. ",
      "Give the top folder of a clone; rdens is never installed by name.",
      call. = FALSE
    )
  }
  # In a folder with a pyproject.toml, reticulate looks for Poetry and warns.
  previous <- setwd(tempdir())
  on.exit(setwd(previous))
  if (!reticulate::virtualenv_exists(ENVIRONMENT)) {
    reticulate::virtualenv_create(ENVIRONMENT, python = python, version = ">=3.11", packages = FALSE)
  }
  target <- reticulate::virtualenv_python(ENVIRONMENT)
  if (system2(target, c("-m", "pip", "install", "--quiet", shQuote(source))) != 0) {
    stop("pip could not install '", source, "'; its messages are above.", call. = FALSE)
  }
  message("rdens is installed. If this R session has already started Python, restart it.")
  invisible(target)
}

# Call a function of the Python bridge; its errors and warnings become R conditions.
invoke <- function(.name, ...) {
  outcome <- python_call()(.name, list(...))
  for (message in outcome$warnings) warning(message, call. = FALSE)
  if (!is.null(outcome$error)) {
    stop(errorCondition(outcome$error, class = c(paste0("rdens_", outcome$kind), "rdens_error")))
  }
  if (is.list(outcome$value)) lapply(outcome$value, plain) else plain(outcome$value)
}

# numpy's vectors arrive as one-dimensional arrays.
plain <- function(value) {
  if (length(dim(value)) == 1) dim(value) <- NULL
  value
}

# Doubles, in an array: NA becomes NaN, and one value stays a vector.
as_numbers <- function(x, name) {
  if (is.null(x)) return(NULL)
  for (column in if (is.data.frame(x)) x else list(x)) {
    if (!is.numeric(column) && !is.logical(column)) {
      remedy <- if (is.factor(column)) "as.numeric(as.character())" else "as.numeric()"
      stop("`", name, "` holds a ", class(column)[1], "; convert it with ", remedy, ".", call. = FALSE)
    }
  }
  if (is.data.frame(x)) x <- as.matrix(x)
  array(as.double(x), if (is.null(dim(x))) length(x) else dim(x))
}

# One number stays a scalar, and a list has one entry for each axis.
as_setting <- function(x, name) {
  if (is.list(x)) return(unname(lapply(x, as_setting, name)))
  if (length(x) == 1) as_numbers(x, name)[[1]] else as_numbers(x, name)
}

variable_names <- function(x, expression) {
  if (length(dim(x)) == 2) return(colnames(x))
  if (is.language(expression)) deparse(expression, nlines = 1)
}
