\name{kde_convex}
\alias{kde_convex}
\alias{concave}
\alias{decreasing}
\alias{increasing}
\alias{penalty}
\alias{print.rdens_regularizer}
\title{Density Estimation by Convex Optimisation}
\description{
  Estimates a density in one to six dimensions, with no bandwidth, and checks the fit against a dual
  certificate. With nothing named but the data, it chooses a model that suits them.
}
\usage{
kde_convex(x, alpha = NULL, regularizer = NULL, weights = NULL,
           freq_weights = NULL, bounds = NULL, grid = NULL, na.rm = FALSE,
           method = "auto", solver = NULL, tol = NULL, maxiter = NULL,
           start = NULL, progress = NULL, scale = NULL, step = NULL,
           atoms = NULL, data = NULL)
concave()
decreasing()
increasing()
penalty(p = 1, order = 2, lam = NULL, budget = NULL)
}
\arguments{
  \item{x}{A numeric vector; a matrix or data frame whose rows are observations; a \code{\link{table}} of
    counts; or censored or grouped data, as described in \code{\link{interval_data}}. A formula
    gives a density given covariates: see \code{\link{predict.rdens_conditional}}.}
  \item{data}{For a formula, a data frame, in which weights are sought too. It may be the second argument.}
  \item{alpha}{The Renyi order. 1 is maximum likelihood; smaller values admit heavier tails. In a
    named model the default is 1/2, or 1 - 1/d in d > 2 dimensions.}
  \item{regularizer}{\code{concave()}, the default; \code{decreasing()}, \code{increasing()} or \code{penalty()}.}
  \item{weights, freq_weights}{Relative weights, or counts.}
  \item{bounds}{The known support \code{c(lo, hi)}, or a list of one such pair for each column. An end that is
    \code{NA} is the data's extreme. At an infinite end a penalized fit runs on past the data, and decays.
    A monotone fit needs the end at which it is highest.}
  \item{grid}{A number of equally spaced nodes, the nodes, or a list of either for each column.}
  \item{na.rm}{Whether to drop rows with missing values.}
  \item{method, solver}{\code{"native"}; or \code{"primal"} or \code{"dual"}, with the solver \code{"clarabel"},
    \code{"ecos"} or \code{"scs"}.}
  \item{tol, maxiter}{The certificate's tolerance, and a cap on the iterations.}
  \item{start}{An earlier fit to start from.}
  \item{progress}{Whether long work shows a progress bar. By default a terminal gets one.}
  \item{scale}{\code{"log"}, \code{"logit"} or \code{"asinh"} fits one variable on that scale. Every result is
    still in the data's units. \code{bounds} place the origin of the log and the ends of the logit.}
  \item{step}{The lattice that the values were recorded on, such as 1 for counts. The fit is then discrete. 0 is
    continuous. \code{NULL} lets the bare call read it from the data, and is 0 for a named model.}
  \item{atoms}{Values of the data to give a point mass. \code{NULL} lets the bare call find them, and
    \code{numeric(0)} forbids them.}
  \item{p, order}{The roughness is the integral of the \code{p}-th power of the absolute derivative of this
    \code{order} (1, 2 or 3) of the transformed density.}
  \item{lam, budget}{The price of roughness, or a cap on it. With neither, \code{lam} is chosen from the data.}
}
\details{
  The bare call, \code{kde_convex(x)}, gives the fit of \code{\link{select_density}}. It reads tied values as
  continuous, as continuous with point masses, or as discrete, and then chooses the model. The summary says
  how the ties were read, and what was fitted.

  Naming \code{alpha}, \code{regularizer}, \code{scale}, \code{grid}, \code{method} or \code{solver} turns the choice off.
  The model is then obeyed, with a warning of class \code{"rdens_MisfitWarning"} if the data reject it.
  \code{step} and \code{atoms} fix only the reading of the ties, and leave the choice on.

  The probabilities, quantiles, draws, moments and hazard of a discrete fit describe the recorded values. Its
  density and modes are those of the smooth curve behind them, and \code{predict(fit, x, type = "pmf")} gives the
  probability of each value.

  The names of a table, from \code{table}, \code{xtabs} or \code{ftable}, are the values, and its entries are their
  counts. A table of several ways has a variable for each. It takes no other weights. To fit the entries
  themselves, pass \code{as.vector(x)}.

  Every error has the class \code{"rdens_error"}. One of class \code{"rdens_ConvergenceError"} says that a fit
  failed its certificate, and \code{"rdens_NoSolutionError"} that the optimum is not a density. A fit that
  \code{maxiter} stops gives a warning of class \code{"rdens_ConvergenceWarning"}.
}
\value{
  A fit; \code{\link{medde-object}} lists its fields.
}
\seealso{\code{\link{dmedde}}, \code{\link{plot.medde}}, \code{\link{modes}}, \code{\link{predictive}}, \code{\link{confint.medde}}}
\examples{
if (rdens_available()) {
  fit <- kde_convex(precip, alpha = 1)
  summary(fit)
  modes(kde_convex(faithful$eruptions))
  kde_convex(rivers, regularizer = decreasing(), bounds = c(0, NA))
  predict(kde_convex(table(discoveries)), 0:3, type = "pmf")
}
}
