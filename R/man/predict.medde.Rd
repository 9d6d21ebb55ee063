\name{predict.medde}
\alias{predict.medde}
\alias{plot.medde}
\alias{lines.medde}
\alias{print.medde}
\alias{summary.medde}
\alias{print.summary.medde}
\alias{logLik.medde}
\alias{nobs.medde}
\title{Methods for a Fit}
\description{Evaluate, draw and summarise a fit from \code{\link{medde}} or \code{\link{kde_convex}}.}
\usage{
\method{predict}{medde}(object, newdata = NULL,
        type = c("density", "log", "cdf", "quantile", "hazard"),
        interval = c("none", "confidence"), level = 0.95,
        smooth = !is.null(bandwidth), bandwidth = NULL, ...)
\method{plot}{medde}(x, xlab = x$variables[1], ylab = c(x$variables[-1], "density")[1], ...)
\method{lines}{medde}(x, ...)
\method{print}{medde}(x, digits = getOption("digits"), ...)
\method{summary}{medde}(object, ...)
\method{logLik}{medde}(object, ...)
\method{nobs}{medde}(object, ...)
}
\arguments{
  \item{object, x}{A fit.}
  \item{newdata}{Points, or probabilities for \code{type = "quantile"}; by default the data.
    The columns of a data frame are matched by name where they can be.}
  \item{type}{What to evaluate.}
  \item{interval, level}{Pointwise intervals for the density of a one-dimensional concave or
    monotone fit.}
  \item{smooth, bandwidth}{Whether to convolve the fit with a Gaussian, and its standard
    deviation. Only a concave fit has a default.}
  \item{xlab, ylab, digits, ...}{Passed on to the graphics or printing function.}
}
\value{
  \code{predict} gives a vector, or with intervals a matrix of \code{fit}, \code{lwr} and \code{upr}.
  \code{logLik} has no degrees of freedom, since the fit is not parametric.
}
\examples{
if (rdens_available()) {
  fit <- kde_convex(precip)
  predict(fit, c(20, 40), interval = "confidence")
  logLik(fit)
}
}
