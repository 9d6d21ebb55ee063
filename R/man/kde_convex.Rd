\name{kde_convex}
\alias{kde_convex}
\alias{concave}
\alias{decreasing}
\alias{increasing}
\alias{penalty}
\title{Density Estimation by Convex Optimisation}
\description{
  The whole model of the Python package, in one to three dimensions. It fits without a grid
  wherever that is possible, and checks every fit against a dual certificate.
}
\usage{
kde_convex(x, alpha = NULL, regularizer = concave(), weights = NULL,
           freq_weights = NULL, bounds = NULL, grid = NULL, na.rm = FALSE,
           method = "auto", solver = NULL, tol = NULL, maxiter = NULL,
           start = NULL, progress = NULL)
concave()
decreasing()
increasing()
penalty(p = 1, order = 2, lam = NULL, budget = NULL)
}
\arguments{
  \item{x}{A numeric vector, or a matrix or data frame whose rows are observations.}
  \item{alpha}{The Renyi order. 1 is maximum likelihood; smaller values admit heavier tails.
    The default is 1/2, or 2/3 in three dimensions.}
  \item{regularizer}{\code{concave()}, \code{decreasing()}, \code{increasing()} or \code{penalty()}.}
  \item{weights, freq_weights}{Relative weights, or counts.}
  \item{bounds}{The known support \code{c(lo, hi)}, with \code{NA} for an open end, or a list of
    one such pair for each column. A monotone fit needs its closed end.}
  \item{grid}{A number of equally spaced nodes, the nodes, or a list of either for each column.}
  \item{na.rm}{Whether to drop rows with missing values.}
  \item{method, solver}{\code{"native"}; or \code{"primal"} or \code{"dual"}, with the solver
    \code{"clarabel"}, \code{"ecos"} or \code{"scs"}.}
  \item{tol, maxiter}{The certificate's tolerance, and a cap on the iterations.}
  \item{start}{An earlier fit to start from.}
  \item{progress}{Whether long fits show a progress bar.}
  \item{p, order}{The roughness is the integral of the \code{p}-th power of the absolute
    derivative of this \code{order} (1, 2 or 3) of the transformed density.}
  \item{lam, budget}{The price of roughness, or a cap on it. With neither, \code{lam} is chosen
    from the data.}
}
\value{An object of class \code{"medde"}; see \code{\link{medde}}.}
\examples{
if (rdens_available()) {
  fit <- kde_convex(precip, alpha = 1)
  summary(fit)
  plot(kde_convex(faithful$waiting, alpha = 1, regularizer = penalty(order = 3)))
  plot(kde_convex(rivers, regularizer = decreasing(), bounds = c(0, NA)))
}
}
