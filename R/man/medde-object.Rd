\name{medde-object}
\alias{medde-object}
\alias{$.medde}
\alias{[[.medde}
\alias{print.medde}
\alias{summary.medde}
\alias{print.summary.medde}
\alias{as.data.frame.summary.medde}
\alias{logLik.medde}
\alias{nobs.medde}
\alias{fitted.medde}
\alias{knots.medde}
\alias{coef.medde}
\title{The Fields and the Summary of a Fit}
\description{
  A fit is a list of class \code{"medde"}. It is plain R data, and can be kept with \code{saveRDS}.
}
\usage{
\method{print}{medde}(x, digits = getOption("digits"), ...)
\method{summary}{medde}(object, ...)
\method{logLik}{medde}(object, ...)
\method{nobs}{medde}(object, ...)
\method{fitted}{medde}(object, ...)
\method{knots}{medde}(Fn, ...)
\method{coef}{medde}(object, ...)
}
\arguments{
  \item{x, object, Fn}{A fit.}
  \item{digits}{The significant digits to print.}
  \item{...}{Not used.}
}
\details{
  These fields are stored.
  \describe{
    \item{\code{x}, \code{y}}{Points, and the density there. For two columns they are the axes, and \code{z} is
      the density, as \code{contour}, \code{image} and \code{persp} take them.}
    \item{\code{status}}{\code{"OPTIMAL"}; \code{"UNKNOWN"} only if \code{maxiter} stopped the fit.}
    \item{\code{phi}, \code{weights}}{A matrix of the data and, in its last column, the log-likelihood of each
      row; and the rows' weights, if they have any. Intervals take two columns, and their windows two more.}
    \item{\code{logLik}, \code{nobs}}{The log-likelihood, and the number of observations.}
    \item{\code{alpha}, \code{lam}, \code{scale}, \code{knots}, \code{description}, \code{variables}, \code{notes}}{What was fitted.}
    \item{\code{step}}{The step of the lattice that a discrete fit lives on, and otherwise 0.}
    \item{\code{reading}}{The sentences that say how ties were read, and what a fit to truncated data is
      conditional on; empty if there is nothing to say.}
    \item{\code{atoms}, \code{atom_masses}}{Any values that were set aside as point masses, and their probabilities.}
    \item{\code{scope}, \code{primal_value}, \code{dual_value}, \code{duality_gap}, \code{relative_gap},
      \code{primal_infeasibility}, \code{dual_infeasibility}, \code{tol}}{The certificate.}
    \item{\code{state}}{The fit as text, for the other functions.}
  }
  These are large or slow, so the operators \code{$} and \code{[[} fetch them when they are asked for.
  \describe{
    \item{\code{entropy}}{Shannon's entropy, which is \code{NaN} for a fit with point masses.}
    \item{\code{misfit}, \code{rejected}}{The largest error in the probability of an interval, against the data,
      and whether it is more than sampling explains.}
    \item{\code{regularizer}}{The one that was fitted, with any chosen \code{lam}, ready for another fit.}
    \item{\code{counts}}{The number of observations of each kind, such as right-censored.}
    \item{\code{followed}}{The two ends of follow-up, beyond which the fit only extrapolates. An end is infinite
      unless censoring leaves that side open.}
    \item{\code{multipliers}, \code{multiplier_nodes}}{The dual variable, and where it is given.}
    \item{\code{params}, \code{simplices}}{The transformed density at the knots, and the pieces on which it is
      linear, as rows of indices into \code{knots}.}
    \item{\code{solver}, \code{iterations}, \code{gain}, \code{gain_tol}, \code{inconsistency}}{How the search ended.}
  }
}
\value{
  \code{summary} gives an object that prints, and that \code{as.data.frame} turns into a table. For intervals it
  has the median, which beyond the end of follow-up is "not reached", and \code{NA} in the table. \code{logLik} has no
  degrees of freedom, since the fit is not parametric. \code{fitted} gives the density at the data, or the
  probability of each interval; a truncated row's is divided by the probability of its window.
  \code{coef} gives the transformed density at the \code{knots}.
}
\seealso{\code{\link{dmedde}}, \code{\link{prove}}, \code{\link{write_fit}}}
\examples{
if (rdens_available()) {
  fit <- kde_convex(precip)
  fit$misfit
  as.data.frame(summary(fit))
}
}
