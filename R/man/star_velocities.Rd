\name{star_velocities}
\alias{star_velocities}
\title{Velocities of Bright Stars}
\description{
  The radial velocities of 9,092 bright stars, or the rotational velocities of 3,933, in whole km/s. They are
  from D. Hoffleit and W. H. Warren (1991), The Bright Star Catalogue, Yale University Observatory.
}
\usage{
star_velocities(kind = c("radial", "rotational"))
}
\arguments{
  \item{kind}{Which velocities.}
}
\value{
  A numeric vector.
}
\examples{
if (rdens_available()) {
  summary(star_velocities())
}
}
