\name{confint.medde}
\alias{confint.medde}
\alias{bootstrap_fit}
\alias{confint.rdens_bootstrap}
\alias{print.rdens_bootstrap}
\alias{as.data.frame.rdens_bootstrap}
\title{Confidence Intervals and the Bootstrap}
\description{
  \code{confint} gives pointwise intervals for a one-dimensional fit. An interval that the data cannot close has an
  infinite end, or ends at a bound. \code{bootstrap_fit} applies any function to
  refits of the fitted model, whose scale and \code{lam} are held fixed.
}
\usage{
\method{confint}{medde}(object, parm, level = 0.95,
        type = c("density", "cdf", "survival", "quantile", "hazard"), ...)
bootstrap_fit(fit, statistic, n_resamples = 1000,
              source = c("auto", "data", "smooth"), bandwidth = NULL,
              progress = NULL)
\method{confint}{rdens_bootstrap}(object, parm, level = 0.95,
        method = c("widened", "percentile"), ...)
}
\arguments{
  \item{object, fit}{A fit; or for the last method, what \code{bootstrap_fit} returned.}
  \item{parm}{Points, or probabilities for \code{type = "quantile"}; by default the quartiles. For a bootstrap,
    the names or numbers of some of its statistics.}
  \item{level}{The confidence level.}
  \item{type}{The function of the fit that the intervals are for.}
  \item{statistic}{A function that takes a fit and returns numbers, such as \code{median}.}
  \item{n_resamples}{The number of refits, which \code{set.seed} governs.}
  \item{source, bandwidth}{Whether to resample the rows of the data, or to draw from the \code{\link{smoothed}} fit.
    \code{"auto"} is \code{"data"} unless a \code{bandwidth} is given.}
  \item{progress}{Whether long work shows a progress bar. By default a terminal gets one.}
  \item{method}{\code{"percentile"} takes quantiles of the replicates, and \code{"widened"} allows for bias as well.}
  \item{...}{Not used.}
}
\value{
  \code{confint} gives a matrix with the two ends in its columns. \code{bootstrap_fit} gives a list with the
  \code{estimate}, its \code{standard_error}, the \code{source}, and the \code{replicates} in the rows of a matrix. A
  resample that has no fit gives a row of \code{NA}.
}
\examples{
if (rdens_available()) {
  fit <- kde_convex(precip, alpha = 1)
  confint(fit, c(20, 40))
  confint(bootstrap_fit(fit, median, n_resamples = 200))
}
}
