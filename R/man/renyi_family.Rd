\name{renyi_family}
\alias{renyi_family}
\title{The Renyi Family of Entropies}
\description{
  The convex function of order \code{alpha} that a fit minimises, its conjugate, and the link from the
  transform to the density.
}
\usage{
renyi_family(alpha)
}
\arguments{
  \item{alpha}{The order.}
}
\value{
  A list of \code{alpha}, \code{rho} (which is \code{alpha - 1}) and \code{name}, and the functions \code{psi}, \code{conjugate},
  \code{link} and \code{inverse_link}.
}
\examples{
if (rdens_available()) {
  renyi_family(0.5)$link(4)
}
}
