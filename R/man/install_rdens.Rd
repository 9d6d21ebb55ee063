\name{install_rdens}
\alias{install_rdens}
\alias{rdens_available}
\title{Install the Python Side}
\description{
  Installs the Python package into the virtual environment \code{"r-rdens"}, which later R
  sessions find by themselves. To use a Python of your own that has the package, set
  \code{RETICULATE_PYTHON} instead.
}
\usage{
install_rdens(source, python = NULL)
rdens_available()
}
\arguments{
  \item{source}{The top folder of a clone of rdens, or its git URL. A bare name is refused,
    since a package of that name in a registry is not this one.}
  \item{python}{The Python, 3.11 or later, to build the environment from; by default one is looked for.}
}
\value{The path of the environment's Python, invisibly; and whether the Python side can be loaded.}
\examples{
\dontrun{
install_rdens("path/to/rdens")
}
rdens_available()
}
