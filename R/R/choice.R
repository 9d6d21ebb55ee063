# Choosing a model by cross-validation.

select_density <- function(x, weights = NULL, freq_weights = NULL, bounds = NULL, na.rm = FALSE,
                           n_jobs = NULL, progress = NULL, step = NULL, atoms = NULL) {
  options <- c(row_options(x, weights, freq_weights, na.rm), list(bounds = as_bounds(bounds)))
  options <- c(options, tie_options(step, atoms), work_options(n_jobs, progress))
  new_selection(invoke("select", data = as_data(x, substitute(x)), among_alphas = FALSE, options = options))
}

select_alpha <- function(x, alphas = NULL, folds = 10, weights = NULL, freq_weights = NULL, na.rm = FALSE,
                         seed = 0, n_jobs = NULL, progress = NULL) {
  options <- c(
    list(alphas = as_numbers(alphas, "alphas"), folds = as_setting(folds, "folds"), random_state = as_seed(seed)),
    row_options(x, weights, freq_weights, na.rm), work_options(n_jobs, progress)
  )
  new_selection(invoke("select", data = as_data(x, substitute(x)), among_alphas = TRUE, options = options))
}

new_selection <- function(chosen) {
  table <- as.data.frame(lapply(chosen$table, unlist))
  table[is.na(table)] <- NA
  structure(list(fit = new_fit(chosen$fit), alpha = chosen$fit$alpha, table = table), class = "rdens_selection")
}

print.rdens_selection <- function(x, digits = 3, ...) {
  cat("Chosen for ", toString(x$fit$variables), ": ", x$fit$description, ", with alpha ", x$fit$alpha, "\n", sep = "")
  print_reading(x$fit)
  print(x$table, digits = digits, row.names = FALSE)
  invisible(x)
}

as.data.frame.rdens_selection <- function(x, ...) x$table
