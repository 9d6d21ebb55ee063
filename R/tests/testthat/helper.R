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
