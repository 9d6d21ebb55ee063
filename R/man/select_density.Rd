\name{select_density}
\alias{select_density}
\alias{select_alpha}
\alias{print.rdens_selection}
\alias{plot.rdens_selection}
\alias{autoplot.rdens_selection}
\alias{as.data.frame.rdens_selection}
\title{Choose a Model by Cross-Validation}
\description{
  \code{select_density} reads the ties, and chooses among shapes, penalties and scales. Its fit is that of the
  bare call \code{kde_convex(x)}, to which it adds the table of candidates. \code{select_alpha} chooses only the order of a concave fit.
}
\usage{
select_density(x, weights = NULL, freq_weights = NULL, bounds = NULL,
               na.rm = FALSE, n_jobs = NULL, progress = NULL, step = NULL,
               atoms = NULL)
select_alpha(x, alphas = NULL, folds = 10, weights = NULL, freq_weights = NULL,
             na.rm = FALSE, seed = 0, n_jobs = NULL, progress = NULL)
}
\arguments{
  \item{x, weights, freq_weights, bounds, na.rm, progress, step, atoms}{As for \code{\link{kde_convex}}.}
  \item{n_jobs}{The number of Python processes to share the work.}
  \item{alphas}{The candidates; by default 1/4, 1/2, 3/4 and 1.}
  \item{folds, seed}{The number of folds, and the seed that deals the rows into them. \code{NULL} leaves the
    seed to \code{set.seed}.}
}
\value{
  A list with the chosen \code{fit}, its \code{alpha}, and a \code{table} of the candidates' scores, of which the lowest is the best.
  It has methods for \code{print}, \code{plot}, \code{autoplot} and
  \code{as.data.frame}.
}
\examples{
if (rdens_available()) {
  chosen <- select_density(faithful$eruptions)
  chosen
  modes(chosen$fit)
}
}
