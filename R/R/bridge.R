# Finding the Python side, and calling it.

bridge <- new.env()

# reticulate looks for a module in the virtual environment "r-<module>".
ENVIRONMENT <- "r-rdens"

# The version of the functions in rdens/interop/r/reticulate.py that this package calls.
INTERFACE <- 3L

python_call <- function() {
  if (is.null(bridge$call)) {
    module <- tryCatch(
      {
        reticulate::import("rdens")
        reticulate::import("rdens.interop.r.reticulate")
      },
      error = function(e) stop(missing_python_advice(conditionMessage(e)), call. = FALSE)
    )
    if (!reticulate::py_has_attr(module, "INTERFACE") || module$INTERFACE < INTERFACE) {
      stop(
        "The Python side of rdens, in ", reticulate::py_exe(), ", is older than the R package. Run\n",
        INSTALL_COMMAND, "and restart R.",
        call. = FALSE
      )
    }
    bridge$call <- module$call
  }
  bridge$call
}

INSTALL_COMMAND <- '  rdens::install_rdens("<a clone of rdens, or its git URL>")\n'

# reticulate prefers RETICULATE_PYTHON, an active environment, and a .venv in the working folder to ours.
missing_python_advice <- function(cause) {
  in_use <- if (reticulate::py_available()) reticulate::py_exe()
  ours <- reticulate::virtualenv_python(ENVIRONMENT)
  is_another <- !is.null(in_use) && folder_of(in_use) != folder_of(ours)
  paste0(
    "The Python side of rdens was not found", if (!is.null(in_use)) paste0(" in ", in_use), ".\n",
    if (!is_another || !file.exists(ours)) paste0("Install it with\n", INSTALL_COMMAND),
    if (is_another) {
      paste0(
        "Restart R and, before anything starts Python, choose the Python that has it:\n",
        "  Sys.setenv(RETICULATE_PYTHON = ", deparse(ours), ")\n"
      )
    } else {
      "and restart R.\n"
    },
    "(reticulate said: ", strsplit(cause, "\n")[[1]][1], ")"
  )
}

# The interpreters of two environments may be links to one file, so their folders are compared.
folder_of <- function(python) normalizePath(dirname(python), mustWork = FALSE)

rdens_available <- function() {
  !inherits(try(python_call(), silent = TRUE), "try-error")
}

# Call a function of the Python side; its errors and warnings become R conditions.
invoke <- function(.name, ...) {
  outcome <- python_call()(.name, list(...), INTERFACE)
  for (found in outcome$warnings) {
    warning(warningCondition(found$text, class = c(paste0("rdens_", found$kind), "rdens_warning")))
  }
  if (!is.null(outcome$error)) refuse(outcome$error$text, kind = outcome$error$kind)
  with_plain_vectors(outcome$value)
}

refuse <- function(..., kind = "ValueError") {
  stop(errorCondition(paste0(...), class = c(paste0("rdens_", kind), "rdens_error")))
}

# numpy's vectors arrive as one-dimensional arrays.
with_plain_vectors <- function(value) {
  if (is.list(value)) rapply(value, plain, "array", how = "replace") else plain(value)
}

plain <- function(value) {
  if (length(dim(value)) == 1) dim(value) <- NULL
  value
}

# A seed for numpy from R's own generator, so that set.seed() governs whatever is random.
next_seed <- function() sample.int(.Machine$integer.max, 4)
