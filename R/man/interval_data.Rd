\name{interval_data}
\alias{interval_data}
\alias{right_censored}
\alias{rounded_data}
\alias{binned_data}
\title{Censored, Truncated, Grouped and Rounded Data}
\description{
  Observations that are known only to lie in (lower, upper]. Every fitting function but \code{\link{medde}} takes
  them as \code{x}. So it does a \code{Surv} object of the right, left, interval or counting kind, and what
  \code{\link{hist}} returns. \code{Surv(start, stop, event)} is \code{right_censored(stop, event, entry = start)}.
}
\usage{
interval_data(lower, upper, window = NULL)
right_censored(time, event, entry = NULL)
rounded_data(x, step)
binned_data(counts, breaks)
}
\arguments{
  \item{lower, upper}{The ends of each observation. Equal ends are an exact value, an \code{upper} of \code{Inf} is
    right censoring, and a \code{lower} of \code{-Inf} is left censoring. \code{NA} marks a missing row.}
  \item{time, event}{Times, and 1 or \code{TRUE} where the event was seen at that time.}
  \item{window}{The range (lo, hi] in which a value had to fall for its row to be seen, as under a deductible or a
    reporting delay. It is \code{c(lo, hi)}, a matrix of two columns, or \code{list(lo, hi)} where each is a number,
    one for each row, or \code{NULL}. An open end is infinite. The fit is conditional on the range that the windows cover.}
  \item{entry}{The time at which each came under observation, from the same origin as \code{time}.}
  \item{x, step}{Values that were rounded to the nearest multiple of \code{step}.}
  \item{counts, breaks}{The number of observations in each bin, and the bins' edges, of which the outer ones
    may be infinite.}
}
\value{
  A data frame of class \code{"rdens_intervals"}, with the columns \code{lower}, \code{upper} and, for bins, \code{count}.
  Truncated data also have \code{window_lower} and \code{window_upper}.
}
\examples{
if (rdens_available()) {
  right_censored(c(5, 8, 12), c(1, 0, 1))
  right_censored(c(5, 8, 12), c(1, 0, 1), entry = c(0, 2, 7))
  interval_data(c(700, 2000), c(700, Inf), window = c(500, Inf))
  binned_data(c(12, 30, 8), c(0, 10, 25, Inf))
}
}
