\name{test_fit}
\alias{test_fit}
\alias{compare_densities}
\alias{roc_at}
\alias{summary.rdens_comparison}
\alias{plot.rdens_comparison}
\alias{autoplot.rdens_comparison}
\title{Test a Fit, or Compare Two Samples}
\description{
  \code{test_fit} tests whether the data could come from the fitted class, such as log-concave, in any
  dimension. \code{compare_densities} fits two samples of one variable, and compares them by an ROC curve and a
  permutation test. Its statistic is the root mean square of standardised rank scores. For a model that you name,
  on exact values without relative weights, it is the scaled largest gap between the fitted distribution functions.
}
\usage{
test_fit(fit, n_resamples = 999, n_jobs = NULL, progress = NULL)
compare_densities(x, y, alpha = NULL, regularizer = NULL, scale = NULL,
                  weights = NULL, freq_weights = NULL, bounds = NULL,
                  na.rm = FALSE, n_resamples = 999, n_jobs = NULL,
                  progress = NULL)
roc_at(p, comparison)
\method{plot}{rdens_comparison}(x, which = c("density", "cdf", "survival", "roc"),
     xlab = NULL, ylab = NULL, ...)
}
\arguments{
  \item{fit}{A fit.}
  \item{n_resamples}{The number of resamples, which \code{set.seed} governs. With 0, \code{compare_densities} skips
    its test.}
  \item{n_jobs}{The number of Python processes to share the work.}
  \item{x, y}{The two samples, as values, tables or intervals; for a diagnostic test, the cases and the controls. For \code{plot}, \code{x} is a
    comparison.}
  \item{alpha, regularizer, scale, bounds, na.rm, progress}{As for \code{\link{kde_convex}}, for both samples.}
  \item{weights, freq_weights}{A list of two: those of \code{x} or \code{NULL}, and those of \code{y} or \code{NULL}.}
  \item{p}{False positive rates.}
  \item{comparison}{What \code{compare_densities} returned.}
  \item{which}{The picture to draw.}
  \item{xlab, ylab, ...}{Graphical parameters.}
}
\value{
  Both tests are of class \code{"htest"}, with \code{statistic}, \code{p.value} and \code{null_distribution}. A comparison
  also has the two \code{fits} and \code{auc}, the chance that a draw of \code{x} is above one of \code{y}; and methods for
  \code{summary}, \code{plot} and \code{autoplot}. \code{roc_at} gives the true positive rates. The summary
  reports a quartile beyond the end of follow-up as "not reached".
}
\examples{
if (rdens_available()) {
  test_fit(kde_convex(precip, alpha = 1), n_resamples = 199)
  comparison <- compare_densities(iris$Sepal.Length[101:150], iris$Sepal.Length[51:100],
                                  alpha = 1, n_resamples = 199)
  roc_at(0.1, comparison)
}
}
