# Fits, mixtures and derived distributions. All are plain lists that inherit from "medde".

new_fit <- function(fields) {
  class(fields) <- if (is.null(fields$n_components)) "medde" else c("rdens_mixture", "medde")
  fields
}

# What the Python side needs to build the object again.
handle_of <- function(fit) {
  if (inherits(fit, "rdens_conditional")) refuse("This fit has covariates; use predict().", kind = "TypeError")
  if (inherits(fit, "rdens_selection")) refuse("This is a selection; pass its `$fit`.", kind = "TypeError")
  if (!inherits(fit, "medde") || !is.character(.subset2(fit, "state"))) {
    refuse("This is not a fit from rdens::medde() or kde_convex(); fit the data again with one.", kind = "TypeError")
  }
  fit <- unclass(fit)
  list(state = fit$state, phi = fit$phi, weights = fit$weights, derivation = fit$derivation)
}

# The handle of a fit or a mixture, which has data of its own. `what` needs one.
fit_or_mixture <- function(fit, what) {
  if (inherits(fit, "rdens_distribution")) {
    refuse(what, " needs the fit itself, not a distribution derived from it.", kind = "TypeError")
  }
  handle_of(fit)
}

single_fit <- function(fit, what) {
  if (inherits(fit, "rdens_mixture")) {
    refuse(what, " needs a single fit, not a mixture; those are in mixture$components.", kind = "TypeError")
  }
  fit_or_mixture(fit, what)
}

variables_of <- function(fit) .subset2(fit, "variables")

dimension_of <- function(fit) length(variables_of(fit))

# Fields that are large or slow are not stored, but fetched when they are asked for.
# So is the `step` of a fit from a release that stored none.
ON_DEMAND <- list(
  medde = c(
    "entropy", "misfit", "rejected", "counts", "multipliers", "multiplier_nodes", "params", "simplices",
    "regularizer", "gain", "gain_tol", "inconsistency", "solver", "iterations", "step", "followed"
  ),
  rdens_mixture = c("entropy", "misfit", "rejected", "counts", "components", "step", "followed")
)

fetch <- function(fit, name) invoke("on_demand", handle = handle_of(fit), names = list(name))[[1]]

`$.medde` <- function(x, name) {
  value <- .subset2(x, name)
  if (!is.null(value)) return(value)
  if (name %in% c("x", "y", "z") && dimension_of(x) == 2) return(invoke("surface", handle = handle_of(x))[[name]])
  if (!name %in% ON_DEMAND[[class(x)[1]]]) return(NULL)
  value <- fetch(x, name)
  switch(name,
    components = lapply(value, new_fit),
    counts = unlist(value),
    regularizer = do.call(new_regularizer, value),
    value
  )
}

`[[.medde` <- function(x, i, ...) if (is.character(i) && length(i) == 1) `$.medde`(x, i) else NextMethod()

logLik.medde <- function(object, ...) {
  fit_or_mixture(object, "logLik()")
  structure(object$logLik, df = NA_real_, nobs = object$nobs, class = "logLik")
}

nobs.medde <- function(object, ...) object$nobs

fitted.medde <- function(object, ...) {
  fit_or_mixture(object, "fitted()")
  fetch(object, "fitted")
}

knots.medde <- function(Fn, ...) {
  single_fit(Fn, "knots()")
  Fn$knots
}

coef.medde <- function(object, ...) {
  single_fit(object, "coef()")
  object$params
}

verify_fit <- function(fit, tol = NULL) {
  if (inherits(fit, "rdens_conditional")) {
    return(invoke("conditional_verify", state = fit$state, tol = as_setting(tol, "tol")))
  }
  handle <- single_fit(fit, "verify_fit()")
  invoke("verify", handle = handle, tol = as_setting(tol, "tol"), proven = fit$scope == "exact")
}

prove <- function(fit, tol = NULL, progress = NULL) {
  proven <- invoke(
    "prove",
    handle = single_fit(fit, "prove()"), tol = as_setting(tol, "tol"), progress = as_progress(progress)
  )
  # medde() may have shown the density on other nodes, and with another mass.
  changed <- setdiff(names(proven), c("x", "y", "z"))
  fit[changed] <- proven[changed]
  fit
}
