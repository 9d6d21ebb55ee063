\name{interval_data}
\alias{interval_data}
\alias{right_censored}
\alias{rounded_data}
\alias{binned_data}
\title{Censored, Grouped and Rounded Data}
\description{
  Observations that are known only to lie in (lower, upper]. Every fitting function but \code{\link{medde}} takes
  them as \code{x}. So it does a \code{Surv} object of the right, left or interval kind, and what \code{\link{hist}} returns.
}
\usage{
interval_data(lower, upper)
right_censored(time, event)
rounded_data(x, step)
binned_data(counts, breaks)
}
\arguments{
  \item{lower, upper}{The ends of each observation. Equal ends are an exact value, an \code{upper} of \code{Inf} is
    right censoring, and a \code{lower} of \code{-Inf} is left censoring. \code{NA} marks a missing row.}
  \item{time, event}{Times, and 1 or \code{TRUE} where the event was seen at that time.}
  \item{x, step}{Values that were rounded to the nearest multiple of \code{step}.}
  \item{counts, breaks}{The number of observations in each bin, and the bins' edges, of which the outer ones
    may be infinite.}
}
\value{
  A data frame of class \code{"rdens_intervals"}, with the columns \code{lower}, \code{upper} and, for bins, \code{count}.
}
\examples{
if (rdens_available()) {
  right_censored(c(5, 8, 12), c(1, 0, 1))
  binned_data(c(12, 30, 8), c(0, 10, 25, Inf))
}
}
