# Installing the Python side.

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
