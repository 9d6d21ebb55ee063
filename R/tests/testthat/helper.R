# In CI nothing is skipped: whatever is missing fails the test that needs it.
require_that <- function(present, what) {
  if (!present && !nzchar(Sys.getenv("CI"))) skip(paste(what, "is not available"))
  if (!present) stop(what, " is not available")
}

require_python <- function() require_that(rdens_available(), "The Python side")

trapezoid <- function(x, y) sum(diff(x) * (y[-1] + y[-length(y)]) / 2)

gamma_sample <- function(n = 200) {
  set.seed(1)
  rgamma(n, 3)
}

in_new_process <- function(code, env = character()) {
  suppressWarnings(system2(
    file.path(R.home("bin"), "Rscript"), c("-e", shQuote(code)),
    stdout = TRUE, stderr = TRUE, env = c("R_TESTS=", env)
  ))
}

whatever_the_misfit <- function(code) suppressWarnings(code, classes = "rdens_MisfitWarning")

# The object as a later session would meet it: read from a file, with nothing of it kept on the Python side.
reopened <- function(object) {
  path <- tempfile(fileext = ".rds")
  saveRDS(object, path)
  reticulate::py_run_string("import rdens.interop.r.handles as handles; handles._opened.clear()", local = TRUE)
  readRDS(path)
}

holds_only_data <- function(object) all(rapply(list(unclass(object)), is.atomic, how = "unlist"))

without_a_screen <- function(code) {
  pdf(NULL)
  on.exit(dev.off())
  capture.output(value <- code)
  value
}
