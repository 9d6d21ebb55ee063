\name{modes}
\alias{modes}
\alias{hdr}
\alias{in_region}
\alias{mean.medde}
\alias{median.medde}
\alias{quantile.medde}
\alias{std_dev}
\alias{variance}
\alias{covariance}
\alias{moment}
\alias{entropy}
\alias{print.rdens_region}
\title{Modes, Regions and Moments of a Fit}
\description{
  Numbers that describe a fitted distribution.
}
\usage{
modes(fit)
hdr(fit, level = 0.95)
in_region(x, region)
\method{mean}{medde}(x, ...)
\method{median}{medde}(x, na.rm = FALSE, ...)
\method{quantile}{medde}(x, probs = seq(0, 1, 0.25), names = TRUE, ...)
std_dev(fit)
variance(fit)
covariance(fit)
moment(fit, order)
entropy(fit, order = 1)
}
\arguments{
  \item{fit}{A fit, a mixture, or a distribution derived from one.}
  \item{x}{The same; but for \code{in_region}, points.}
  \item{level}{The probability that the region holds.}
  \item{region}{What \code{hdr} returned.}
  \item{probs, names}{As for \code{\link{quantile}}.}
  \item{order}{The power of the moment about 0, or the order of Renyi's entropy, which at 1 is Shannon's.}
  \item{na.rm, ...}{Not used.}
}
\value{
  \code{modes} gives every local maximum, highest first; above one dimension, in the rows of a matrix. \code{hdr}
  gives the smallest region with that probability: a list with the density's \code{threshold} and, in one
  dimension, a matrix of \code{intervals}. \code{in_region} says which points lie in it. Moments have a value for
  each variable, and count point masses. A fit with point masses has no entropy.
}
\examples{
if (rdens_available()) {
  fit <- kde_convex(precip, alpha = 1)
  c(modes(fit), mean(fit), std_dev(fit))
  quantile(fit, c(0.1, 0.9))
  in_region(c(8, 40), hdr(fit, 0.9))
}
}
