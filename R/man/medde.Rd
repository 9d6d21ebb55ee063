\name{medde}
\alias{medde}
\title{Maximum Entropy Density Estimation, as in REBayes}
\description{
  Fits a penalized or shape-constrained density on a grid. The arguments, defaults and
  results are those of \code{REBayes::medde}, and no Mosek licence is needed.
}
\usage{
medde(x, v = 300, lambda = 0.5, alpha = 1, Dorder = 1, w = NULL, mass = 1,
      rtol = 1e-6, verb = 0, control = NULL)
}
\arguments{
  \item{x}{A numeric vector, or a matrix or data frame with two columns. Of a \code{table} it fits the
    entries, with a warning; \code{\link{kde_convex}} fits the values that they count.}
  \item{v}{The number of equally spaced nodes over \code{range(x)}, or the nodes. If it is left
    out and the central half of the data spans under five of the 300 cells, the nodes follow
    the data instead. For two columns, a count or a list of the two axes.}
  \item{lambda}{If positive, the weight of the total variation of derivative \code{Dorder} of the
    transformed density. Otherwise a shape: decreasing for \code{Dorder = 0}, concave for 1.
    For two columns it is chosen from the data if left out.}
  \item{alpha}{The Renyi order: 1 is maximum likelihood, 0.5 Hellinger, 0 empirical likelihood.}
  \item{Dorder}{0, 1 or 2; only 1 for two columns.}
  \item{w}{Weights. They are not normalised: \code{y} integrates to \code{sum(w)}.}
  \item{mass, control}{Accepted, and without effect.}
  \item{rtol}{The limit on the certificate's relative gap and infeasibilities.}
  \item{verb}{If positive, the summary is printed.}
}
\value{A fit, whose fields \code{\link{medde-object}} lists. The model is never chosen from the data, and
  ties are never read as counts or point masses.}
\seealso{\code{\link{kde_convex}}, \code{\link{dmedde}}, \code{\link{predict.medde}}}
\examples{
if (rdens_available()) {
  fit <- medde(faithful$eruptions, lambda = 1)
  plot(fit)
  lines(medde(faithful$eruptions, lambda = 0.1), lty = 2)
}
}
