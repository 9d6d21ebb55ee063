\name{dmedde}
\alias{dmedde}
\alias{pmedde}
\alias{qmedde}
\alias{rmedde}
\title{The Fitted Distribution}
\description{The density, distribution function, quantiles and draws of a fit, scaled to mass 1.
  Point masses count in all but the density. For a discrete fit, the density is the smooth curve behind the
  values, and all else describes the values themselves; \code{\link{predict.medde}} gives their probabilities.}
\usage{
dmedde(x, medde, log = FALSE)
pmedde(q, medde, lower.tail = TRUE)
qmedde(p, medde, lower.tail = TRUE)
rmedde(n, medde, smooth = TRUE)
}
\arguments{
  \item{x, q}{Points. For a multivariate fit, there is one in each row, and columns are
    matched by name. \code{pmedde} takes one or two dimensions.}
  \item{p}{Probabilities.}
  \item{n}{The number of draws, which \code{set.seed} governs.}
  \item{medde}{A fit, a mixture, or a distribution derived from one.}
  \item{log, lower.tail}{As for \code{\link{dnorm}}.}
  \item{smooth}{Whether to add the Gaussian noise that restores the sample's variance to a
    continuous concave fit in one or two dimensions. Other fits are drawn from as they are, so a fit to counts
    gives whole numbers. To draw from the curve behind them, pass \code{\link{smoothed}(fit)}.}
}
\value{A numeric vector; for multivariate draws, a matrix.}
\examples{
if (rdens_available()) {
  fit <- kde_convex(precip)
  pmedde(qmedde(c(0.1, 0.9), fit), fit)
  rmedde(5, fit)
}
}
