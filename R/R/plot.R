# Pictures in base graphics.

plot.medde <- function(x, which = NULL, level = NULL, data = NULL, xlab = NULL, ylab = NULL, ...) {
  check_line_type(...)
  if (identical(which, "surface")) return(draw_surface(x, xlab, ylab, ...))
  # medde() draws as REBayes does, and so does a fit from a release that had no other picture.
  if (is.null(data)) data <- is.null(x$mass) && (class(x)[1] != "medde" || !is.null(x$scale))
  is_bare <- !data || any(c("type", "levels", "nlevels") %in% ...names())
  if (is_bare && is.null(which) && is.null(level) && dimension_of(x) <= 2) {
    draw_stored(x, xlab, ylab, ...)
  } else {
    draw_picture(x, which, level, xlab, ylab, ...)
  }
  invisible(x)
}

lines.medde <- function(x, which = NULL, level = NULL, ...) {
  check_line_type(...)
  if (dimension_of(x) > 2) refuse("lines() needs one or two dimensions; take marginal(fit, c(i, j)) first.")
  if (is.null(which) && is.null(level) && dimension_of(x) == 1) {
    lines(x$x, x$y, ...)
  } else if (is.null(which) && (!is.null(x$mass) || any(c("levels", "nlevels") %in% ...names()))) {
    contour(x$x, x$y, x$z, add = TRUE, ...)
  } else {
    draw_over(x, which, level, ...)
  }
  invisible(x)
}

plot.rdens_comparison <- function(x, which = c("density", "cdf", "survival", "roc"), xlab = NULL, ylab = NULL, ...) {
  draw_picture(x, match.arg(which), NULL, xlab, ylab, ...)
  invisible(x)
}

plot.rdens_selection <- function(x, xlab = NULL, ylab = NULL, ...) {
  draw_panel(restyled(selection_scene(x))[[1]], xlab, ylab, yaxt = "n", ...)
  invisible(x)
}

# In predict() `type` names a function of the fit, but in a plot it is R's one letter for the kind of line.
check_line_type <- function(..., type = "l") {
  if (nchar(type[1]) > 1) refuse("`type` is the kind of line; for that picture, pass which = ", deparse(type), ".")
}

# The fields x, y and z alone, which needs no Python.
draw_stored <- function(fit, xlab, ylab, ...) {
  labels <- c(variables_of(fit), "density")
  if (is.null(xlab)) xlab <- labels[1]
  if (is.null(ylab)) ylab <- labels[2]
  curve <- function(..., type = "l", log = "", ylim = if (!grepl("y", log)) range(0, fit$y, finite = TRUE)) {
    plot(fit$x, fit$y, type = type, log = log, ylim = ylim, xlab = xlab, ylab = ylab, ...)
  }
  if (dimension_of(fit) == 1) curve(...) else contour(fit$x, fit$y, fit$z, xlab = xlab, ylab = ylab, ...)
}

draw_surface <- function(fit, xlab, ylab, ..., zlab = "density", theta = -35, phi = 30, ticktype = "detailed",
                         border = NA, shade = 0.6) {
  if (dimension_of(fit) == 1) refuse("A surface needs two dimensions or more.")
  shown <- if (dimension_of(fit) > 2) marginal(fit, 1:2) else fit
  persp(
    shown$x, shown$y, shown$z,
    xlab = c(xlab, shown$variables[1])[1], ylab = c(ylab, shown$variables[2])[1], zlab = zlab,
    theta = theta, phi = phi, ticktype = ticktype, border = border, shade = shade, ...
  )
  invisible(fit)
}

draw_picture <- function(x, which, level, xlab, ylab, ..., xlim = NULL, ylim = NULL, log = NULL,
                         col = NULL, lty = NULL, lwd = NULL) {
  scene <- restyled(scene_of(x, which, level, list(log = log, xlim = xlim, ylim = ylim)), col, lty, lwd)
  if (length(scene) == 1) draw_panel(scene[[1]], xlab, ylab, ...) else draw_pairs(scene, dimension_of(x), ...)
}

draw_over <- function(x, which, level, col = par("fg"), lty = NULL, lwd = NULL, ...) {
  chkDots(...)
  is_log <- c(x = par("xlog"), y = par("ylog"))
  limits <- ifelse(rep(is_log, each = 2), 10^par("usr"), par("usr"))
  view <- list(log = paste(names(is_log)[is_log], collapse = ""), xlim = limits[1:2], ylim = limits[3:4], over = TRUE)
  for (layer in restyled(scene_of(x, which, level, view), col, lty, lwd)[[1]]$layers) draw_layer(layer)
}

draw_panel <- function(panel, xlab = NULL, ylab = NULL, ..., xaxs = "i", yaxs = "i") {
  plot(
    panel$xlim, panel$ylim,
    type = "n", xlim = panel$xlim, ylim = panel$ylim, log = panel$log, xaxs = xaxs, yaxs = yaxs,
    xlab = if (is.null(xlab)) panel$xlab else xlab, ylab = if (is.null(ylab)) panel$ylab else ylab, ...
  )
  for (layer in panel$layers) draw_layer(layer)
  draw_legend(panel$legend, panel$corner)
}

# The legend goes in the empty corner above the diagonal.
draw_pairs <- function(scene, count, ..., main = NULL) {
  before <- par(
    mfrow = c(count, count), mar = c(3, 3, 0.5, 0.5), mgp = c(1.8, 0.6, 0), oma = c(0, 0, 2 * !is.null(main), 0)
  )
  on.exit(par(before))
  cells <- cells_of(count)
  for (k in seq_len(count^2)) {
    at <- which((cells$row - 1) * count + cells$column == k)
    if (length(at)) {
      panel <- replace(scene[[at]], "legend", list(NULL))
      draw_panel(panel, ylab = if (cells$row[at] == cells$column[at]) "density", ...)
    } else {
      plot.new()
      if (k == count) draw_legend(scene[[1]]$legend, "topright")
    }
  }
  title(main, outer = TRUE)
}

draw_layer <- function(layer) {
  switch(layer$geom,
    path = lines(layer$x, layer$y, col = layer$colour, lty = layer$lty, lwd = layer$lwd),
    points = points(layer$x, layer$y, col = layer$colour, pch = 16, cex = layer$cex),
    polygon = polygon(layer$x, layer$y, col = layer$colour, border = NA),
    rug = segments(layer$x, grconvertY(0, "npc"), y1 = grconvertY(0.025, "npc"), col = layer$colour, lwd = layer$lwd),
    text = text(layer$x, layer$y, layer$label, col = layer$colour, adj = layer$adj, srt = layer$angle, cex = 0.7)
  )
}

draw_legend <- function(keys, corner) {
  if (!length(keys)) return()
  geoms <- field_of(keys, "geom")
  types <- field_of(keys, "lty", "blank")
  types <- match(types, c("blank", "solid", "dashed", "dotted", "dotdash", "longdash", "twodash", 0:6), 2) - 1
  legend(
    corner,
    legend = field_of(keys, "label"), col = field_of(keys, "colour"), lty = ifelse(geoms == "path", types %% 7, 0),
    pch = c(polygon = 15, points = 16, path = NA)[geoms], pt.cex = ifelse(geoms == "polygon", 1.8, 1), bty = "n",
    cex = 0.8
  )
}
