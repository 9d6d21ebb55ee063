# Mixtures of log-concave densities.

convex_mixture <- function(x, n_components = "auto", weights = NULL, freq_weights = NULL, bounds = NULL,
                           na.rm = FALSE, tol = 1e-4, maxiter = 1000, seed = 0, progress = NULL,
                           step = NULL, atoms = NULL) {
  count <- if (is.character(n_components)) as_text(n_components) else as_setting(n_components, "n_components")
  model <- list(n_components = count, bounds = as_bounds(bounds))
  new_fit(invoke(
    "mixture",
    data = as_data(x, substitute(x)),
    model = c(model, row_options(x, weights, freq_weights, na.rm), tie_options(step, atoms)),
    fit = list(
      tol = as_setting(tol, "tol"), maxiter = as_setting(maxiter, "maxiter"), random_state = as_seed(seed),
      progress = as_progress(progress)
    )
  ))
}

predict.rdens_mixture <- function(object, newdata = NULL, type = "density", ...) {
  type <- match.arg(type, c(names(METHODS), "class", "posterior"))
  if (type %in% names(METHODS)) return(predict.medde(object, newdata, type, ...))
  chkDots(...)
  method <- if (type == "class") "predict" else "predict_proba"
  values <- if (is.null(newdata)) {
    fetch(object, method)
  } else if (is_interval_data(newdata)) {
    ask(object, method, as_data(newdata, name = "newdata"))
  } else {
    ask(object, method, as_points(newdata, variables_of(object), "newdata"))
  }
  if (type == "class") return(match(values, seq_len(object$n_components) - 1))
  values[is.na(values)] <- NA
  matrix(values, ncol = object$n_components, dimnames = list(NULL, seq_len(object$n_components)))
}

print.rdens_mixture <- function(x, digits = getOption("digits"), ...) {
  cat("Density estimate of ", toString(x$variables), ": ", x$description, "\n", sep = "")
  cat("observations ", x$nobs, ", logLik ", format(x$logLik, digits = digits), "\n", sep = "")
  cat("proportions", format(x$proportions, digits = digits), fill = TRUE)
  print_reading(x)
  invisible(x)
}

summary.rdens_mixture <- function(object, ...) {
  fields <- invoke("for_summary", handle = handle_of(object))
  components <- object$components
  blocks <- Map(
    function(component, proportion) {
      values <- list(Proportion = proportion, Mode = modes(component), Mean = mean(component))
      vapply(c(values, list(`Std. deviation` = std_dev(component))), function(v) toString(significant(v)), "")
    },
    components, fields$proportions
  )
  names(blocks) <- paste("Component", seq_along(blocks))
  overall <- c(
    data_entries(fields), Components = fields$n_components, likelihood_entries(fields), median_entry(object),
    `EM steps` = length(fields$logLik_history), Converged = converged_entry(fields)
  )
  notes <- c(reading_of(fields), "EM finds a local maximum; each component is certified for its own weights.")
  new_summary(fields, c(list(`Mixture of log-concave densities` = overall), blocks), notes)
}
