\name{predict.rdens_conditional}
\alias{predict.rdens_conditional}
\alias{plot.rdens_conditional}
\alias{simulate.rdens_conditional}
\alias{residuals.rdens_conditional}
\alias{logLik.rdens_conditional}
\alias{nobs.rdens_conditional}
\alias{print.rdens_conditional}
\alias{summary.rdens_conditional}
\title{Densities Given Covariates}
\description{
  \code{kde_convex(y ~ x + g, data)} gives a whole distribution of the response for each row. The right side only
  names the covariates: curves, interactions, and changes of spread and shape are found from the data. The
  response may hold numbers, counts, a factor or a \code{Surv} object.
}
\usage{
\method{predict}{rdens_conditional}(object, newdata = NULL, type = "mean", at = NULL, ...)
\method{plot}{rdens_conditional}(x, covariate = NULL, which = "centiles", given = NULL,
     levels = NULL, xlab = NULL, ylab = NULL, ..., xlim = NULL, ylim = NULL,
     log = NULL, col = NULL, lty = NULL, lwd = NULL)
\method{simulate}{rdens_conditional}(object, nsim = 1, seed = NULL, newdata = NULL, ...)
\method{residuals}{rdens_conditional}(object, type = c("quantile", "pit"), ...)
}
\arguments{
  \item{object, x}{A fit from \code{\link{kde_convex}} with a formula.}
  \item{newdata}{A data frame with the covariates. By default, the fit's own rows.}
  \item{type}{For \code{predict}: \code{"mean"}, \code{"median"}, \code{"sd"}, \code{"variance"}, \code{"mode"} or
    \code{"entropy"}; or a type of \code{\link{predict.medde}}, such as \code{"quantile"} or \code{"survival"}. For
    \code{residuals}: each row's place in its own distribution, \code{"pit"}, or its normal score.}
  \item{at}{Probabilities for quantiles, and otherwise values of the response. For \code{"loglik"}, one response
    for each row.}
  \item{covariate}{The name of the covariate to draw against. By default, the strongest.}
  \item{which}{\code{"centiles"}, \code{"residuals"} or \code{"pit"}; or \code{"density"}, \code{"cdf"},
    \code{"survival"} or \code{"hazard"}, with a curve for each level of the covariate or for three of its values.}
  \item{given}{A list of values for other covariates, which are otherwise at their median or commonest level.}
  \item{levels}{The probabilities of the centile curves.}
  \item{nsim, seed}{The number of draws for each row, and a seed.}
  \item{xlab, ylab, xlim, ylim, log, col, lty, lwd, ...}{As for \code{\link{plot}}.}
}
\value{
  \code{predict} gives a value for each row; with \code{at}, a matrix with a column for each of its values. For a
  factor response it gives by default the probability of each level. \code{summary}, \code{logLik},
  \code{\link{verify_fit}}, \code{\link{bootstrap_fit}} and \code{\link{write_fit}} take these fits too.
}
\examples{
if (rdens_available()) {
  fit <- kde_convex(weight ~ Time + Diet, ChickWeight)
  predict(fit, data.frame(Time = c(5, 20), Diet = "3"), "quantile", at = c(0.1, 0.5, 0.9))
  plot(fit, "Time")
}
}
