\name{plot.medde}
\alias{plot.medde}
\alias{lines.medde}
\alias{autoplot.medde}
\title{Draw a Fit}
\description{
  Draws a fit beside its data, in base graphics or with ggplot2. Above two dimensions the picture is a pairs
  plot of the marginals.
}
\usage{
\method{plot}{medde}(x, which = NULL, level = NULL, data = NULL, xlab = NULL, ylab = NULL, ...)
\method{lines}{medde}(x, which = NULL, level = NULL, ...)
\method{autoplot}{medde}(object, which = NULL, level = NULL, log = NULL, xlim = NULL,
         ylim = NULL, colour = NULL, ...)
}
\arguments{
  \item{x, object}{A fit, a mixture, or a distribution derived from one.}
  \item{xlab, ylab}{The labels of the axes.}
  \item{which}{In one dimension, \code{"density"} (the default), \code{"cdf"}, \code{"survival"}, \code{"hazard"},
    \code{"transform"} or \code{"certificate"}. Above, \code{"contour"} (the default), \code{"logcontour"}, \code{"mesh"}
    or, in \code{plot}, \code{"surface"}. Where \code{lam} was chosen from the data, \code{"path"} shows the search.}
  \item{level}{The level of a pointwise confidence band, such as 0.95, around the density, the
    distribution function or the survival function.}
  \item{data}{\code{FALSE} draws only the stored curve or contours, which needs no Python. That is the
    default for a fit from \code{\link{medde}}.}
  \item{log}{The logarithmic axes: \code{"x"}, \code{"y"}, \code{"xy"}, or \code{""} for neither. By default heavy tails
    get them, unless you give limits.}
  \item{xlim, ylim}{The limits of the axes.}
  \item{colour}{The colour of the fit, or one for each component of a mixture.}
  \item{...}{For \code{plot} and \code{lines}, graphical parameters such as \code{col}, \code{lty}, \code{lwd}, \code{main}, \code{log},
    \code{xlim} and \code{ylim}.}
}
\details{
  Each contour is labelled with the probability inside it. Censored data are shown by Kaplan-Meier's or
  Turnbull's estimate. A point mass is a pin, whose share of the plot's height is its probability. On a coarse
  lattice, a dot shows each value's probability divided by the step.
}
\value{
  \code{plot} and \code{lines} return \code{x} invisibly, and \code{autoplot} returns a ggplot.
}
\examples{
if (rdens_available()) {
  fit <- kde_convex(precip, alpha = 1)
  plot(fit, level = 0.95)
  lines(smoothed(fit), lty = 2)
}
}
