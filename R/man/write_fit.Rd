\name{write_fit}
\alias{write_fit}
\alias{read_fit}
\title{Exchange Fits with Python}
\description{
  These write and read the JSON file of the Python package, whose every field is checked on reading. Within R,
  \code{saveRDS} is enough.
}
\usage{
write_fit(fit, file)
read_fit(file)
}
\arguments{
  \item{fit}{A fit, a mixture, a derived distribution, a selection, a bootstrap, a test or a comparison.}
  \item{file}{A path.}
}
\value{
  The object; invisibly from \code{write_fit}.
}
\examples{
if (rdens_available()) {
  path <- tempfile(fileext = ".json")
  write_fit(kde_convex(precip, alpha = 1), path)
  read_fit(path)
}
}
