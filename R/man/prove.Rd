\name{prove}
\alias{prove}
\alias{verify_fit}
\title{Check and Prove a Fit}
\description{
  \code{verify_fit} computes a fit's certificate again from its data. Above one dimension the certificate of a
  concave fit covers only its final mesh, and \code{prove} bounds its gap over all convex functions.
}
\usage{
verify_fit(fit, tol = NULL)
prove(fit, tol = NULL, progress = NULL)
}
\arguments{
  \item{fit}{A fit.}
  \item{tol}{For \code{verify_fit}, the tolerance, by default the fit's own. For \code{prove}, the goal for
    \code{relative_gap}, by default 0.05 over the number of observations.}
  \item{progress}{Whether long work shows a progress bar. By default a terminal gets one.}
}
\value{
  \code{verify_fit} gives \code{TRUE} or \code{FALSE}. \code{prove} gives the fit with its proof, and with the \code{scope}
  \code{"exact"}. If the goal is missed it warns, and the fit has the gap that was proven.
}
\examples{
if (rdens_available()) {
  fit <- kde_convex(precip, alpha = 1)
  verify_fit(fit)
  prove(fit)$scope
}
}
