\name{convex_mixture}
\alias{convex_mixture}
\alias{predict.rdens_mixture}
\alias{print.rdens_mixture}
\alias{summary.rdens_mixture}
\title{Mixtures of Log-Concave Densities}
\description{
  Fits clusters of any skewness by EM, in one to six dimensions, and assigns points to them.
}
\usage{
convex_mixture(x, n_components = "auto", weights = NULL, freq_weights = NULL,
               bounds = NULL, na.rm = FALSE, tol = 1e-4, maxiter = 1000,
               seed = 0, progress = NULL, step = NULL, atoms = NULL)
\method{predict}{rdens_mixture}(object, newdata = NULL, type = "density", ...)
}
\arguments{
  \item{x, weights, freq_weights, bounds, na.rm, progress, step, atoms}{As for \code{\link{kde_convex}}. Ties are read as
    its bare call reads them, so counts give a discrete mixture. The components share what any atoms leave.}
  \item{n_components}{The number of components. \code{"auto"} gives one to each cluster that a valley sets apart.}
  \item{tol, maxiter}{EM stops when a step raises the mean log-likelihood by less than \code{tol}, or after
    \code{maxiter} steps.}
  \item{seed}{Seeds the search for clusters. \code{NULL} leaves the seed to \code{set.seed}.}
  \item{object}{A mixture.}
  \item{newdata, type, ...}{As for \code{\link{predict.medde}}, with two more types: \code{"class"}, the likeliest component
    of each point or interval, and \code{"posterior"}, a matrix of the components' probabilities.}
}
\value{
  Plain R data of class \code{"rdens_mixture"}, for \code{\link{dmedde}}, \code{\link{modes}}, \code{\link{plot.medde}} and their
  relatives. Its fields include \code{proportions}, \code{n_components}, \code{logLik}, \code{logLik_history}, \code{misfit},
  \code{step}, any \code{atoms} and \code{atom_masses}, and \code{components}, a list of fits in order of their means.
}
\examples{
if (rdens_available()) {
  mixture <- convex_mixture(faithful$eruptions)
  mixture$proportions
  predict(mixture, c(2, 4.5), type = "class")
}
}
