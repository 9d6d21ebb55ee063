\name{predict.medde}
\alias{predict.medde}
\alias{simulate.medde}
\alias{as.function.medde}
\alias{as.data.frame.medde}
\title{Evaluate and Simulate a Fit}
\description{
  The values of a fitted distribution, as a vector, a function or a table; and new samples from it.
}
\usage{
\method{predict}{medde}(object, newdata = NULL,
        type = c("density", "log", "cdf", "survival", "quantile", "hazard",
                 "slope", "pmf", "loglik"),
        interval = c("none", "confidence"), level = 0.95,
        smooth = !is.null(bandwidth), bandwidth = NULL, ...)
\method{simulate}{medde}(object, nsim = 1, seed = NULL, n = nobs(object), ...)
\method{as.function}{medde}(x, type = "density", ...)
\method{as.data.frame}{medde}(x, row.names = NULL, optional = FALSE, level = NULL, ...)
}
\arguments{
  \item{object, x}{A fit, a mixture, or a distribution derived from one.}
  \item{newdata}{Points, or probabilities for \code{type = "quantile"}; by default the data. Columns are
    matched by name, or by position if none has the name of a variable of the fit. \code{type = "loglik"} also takes a
    \code{Surv} object, or any other \code{\link{interval_data}}.}
  \item{type}{What to evaluate. \code{"log"} is the log-density, and \code{"slope"} is its derivative.
    \code{"pmf"} is the probability of exactly that value, which is 0 except at a point mass or a value of a
    discrete fit. \code{"loglik"} is the score of each observation: its log-probability where it has one, and
    its log-density elsewhere. A bin is scored once, whatever its count, and a truncated row is scored
    given its window.}
  \item{interval, level}{Pointwise confidence intervals, as from \code{\link{confint.medde}}.}
  \item{smooth, bandwidth}{Whether to evaluate the \code{\link{smoothed}} fit, and its bandwidth.}
  \item{nsim, n}{The number of samples, and the size of each.}
  \item{seed}{As for \code{\link{simulate}}.}
  \item{row.names}{Names for the rows.}
  \item{optional, ...}{Not used.}
}
\value{
  \code{predict} gives a vector, or with intervals a matrix of \code{fit}, \code{lwr} and \code{upr}. \code{simulate} gives a
  data frame with a column for each sample. \code{as.data.frame} gives the columns \code{x} and \code{density}, with \code{y}
  in two dimensions, and with \code{lwr} and \code{upr} if there is a \code{level}.
}
\examples{
if (rdens_available()) {
  fit <- kde_convex(precip, alpha = 1)
  predict(fit, c(20, 40), interval = "confidence")
  integrate(as.function(fit), 20, 40)
  simulate(fit, nsim = 2, n = 3, seed = 1)
  predict(predictive(fit), interval_data(c(30, 70), c(30, Inf)), type = "loglik")
}
}
