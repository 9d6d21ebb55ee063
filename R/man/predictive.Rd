\name{predictive}
\alias{predictive}
\alias{smoothed}
\alias{marginal}
\alias{conditional}
\alias{print.rdens_distribution}
\alias{summary.rdens_distribution}
\title{Distributions Derived from a Fit}
\description{
  A fit can be 0 beyond its data. \code{predictive} adds tails that are fitted to the outer observations, for
  questions about rare events and so that any new point within the bounds can be scored. \code{smoothed} convolves the fit with a Gaussian, and is continuous even for a discrete
  fit. \code{marginal} and \code{conditional} give the
  distribution of some of the variables.
}
\usage{
predictive(fit, tail_index = NULL)
smoothed(fit, bandwidth = NULL)
marginal(fit, which)
conditional(fit, given, which = names(given))
}
\arguments{
  \item{fit}{A fit or a mixture. \code{marginal} and \code{conditional} also take a derived distribution.}
  \item{tail_index}{With a positive number k, the tails start at the data's extremes instead, and their probability
    falls as the distance to the power -k. Distributions that version 0.2.0 saved have k = 3.}
  \item{bandwidth}{The Gaussian's standard deviation; above one dimension, one for each variable or a
    covariance matrix. The default restores the sample's variance to a concave fit, and only rounds the
    corners of others.}
  \item{which}{Variables, by name or by number.}
  \item{given}{The values at which to fix those variables, such as \code{c(waiting = 70)}.}
}
\value{
  Plain R data of class \code{"rdens_distribution"}, for \code{\link{dmedde}}, \code{\link{modes}}, \code{\link{plot.medde}} and
  their relatives. \code{summary} gives a data frame, in which a quartile beyond the end of follow-up is \code{NA}.
}
\examples{
if (rdens_available()) {
  fit <- kde_convex(precip, alpha = 1)
  dmedde(80, predictive(fit), log = TRUE)
  summary(smoothed(fit))
}
}
