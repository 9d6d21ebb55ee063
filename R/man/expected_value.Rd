\name{expected_value}
\alias{expected_value}
\alias{expected_shortfall}
\alias{restricted_mean}
\title{Expectations under a Fit}
\description{
  \code{expected_value} is the mean of \code{func(X)}. \code{expected_shortfall} is the mean of the quantiles above
  \code{level}. \code{restricted_mean} is the mean of \code{min(X, limit)}: the time survived within a horizon, or the
  loss under a cap. All count point masses. For questions far out in a tail, pass \code{\link{predictive}(fit)}.
}
\usage{
expected_value(fit, func, ...)
expected_shortfall(fit, level = 0.95)
restricted_mean(fit, limit)
}
\arguments{
  \item{fit}{A fit, a mixture, or a distribution derived from one, of one variable.}
  \item{func}{A function that takes a vector and returns a number for each element, as for \code{\link{integrate}}.
    It is called once, on all the points of a quadrature rule.}
  \item{...}{Further arguments of \code{func}.}
  \item{level}{Probabilities between 0 and 1.}
  \item{limit}{Horizons, or caps.}
}
\value{
  \code{expected_value} gives one number, and the others one for each \code{level} or \code{limit}. The shortfall is
  \code{Inf} if the upper tail has no mean.
}
\examples{
if (rdens_available()) {
  fit <- kde_convex(precip, alpha = 1)
  expected_value(fit, function(x) pmax(x - 50, 0))
  expected_shortfall(predictive(fit), c(0.9, 0.99))
  restricted_mean(fit, 40)
}
}
