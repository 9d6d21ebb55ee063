# Pictures as plain layers. The Python side composes them; plot.R and autoplot.R draw them.
#
# A scene is a list of panels, each with limits, labels, `layers` and the keys of a `legend`. A layer has a
# `geom`, points, and a look. Its `series` says which of the user's colours it takes, or is 0 for none.

PICTURES <- c(
  density = "density", cdf = "cdf", survival = "sf", hazard = "hazard", transform = "transform",
  certificate = "certificate", path = "path", contour = "contour", logcontour = "logcontour", mesh = "mesh"
)

# `view` has the limits and the logarithmic axes that the user asked for, and `over` if there is a plot already.
scene_of <- function(x, which, level, view) {
  options <- list(level = as_setting(level, "level"))
  if (inherits(x, "rdens_comparison")) {
    return(request_scene(handles_of(x), list(kind = c(PICTURES, roc = "roc")[[which]]), view))
  }
  if (!is.null(level)) single_fit(x, "A band")
  if (!is.null(which)) {
    which <- match.arg(which, pictures_of(x))
    if (!inherits(x, "rdens_distribution")) options$kind <- PICTURES[[which]]
  }
  request_scene(list(handle_of(x)), options, view)
}

pictures_of <- function(x) {
  on_line <- dimension_of(x) == 1
  switch(class(x)[1],
    rdens_distribution = if (on_line) "density" else "contour",
    rdens_mixture = if (on_line) names(PICTURES)[1:4] else "contour",
    if (on_line) names(PICTURES)[1:7] else names(PICTURES)[7:10]
  )
}

request_scene <- function(handles, options, view) {
  view <- list(
    log = as_text(view$log), xlim = as_numbers(view$xlim, "xlim"), ylim = as_numbers(view$ylim, "ylim"),
    over = isTRUE(view$over)
  )
  lapply(invoke("scene", handles = handles, options = options, view = view), function(panel) {
    panel[c("xlim", "ylim")] <- lapply(panel[c("xlim", "ylim")], unlist)
    panel
  })
}

# Each candidate's score above the best, with a standard error on each side. The chosen one is red.
selection_scene <- function(selection) {
  table <- selection$table[!is.na(selection$table$score), ]
  table <- table[order(table$score, decreasing = TRUE), ]
  rows <- seq_len(nrow(table))
  labels <- if (is.null(table$model)) paste("alpha", table$alpha) else paste0(table$model, ", ", table$scale)
  look <- list(colour = "black", alpha = 1, series = 1, lty = "solid", lwd = 1, cex = 1)
  chosen <- replace(look, c("colour", "series"), list("red3", 2))
  bars <- rbind(table$excess - table$std_error, table$excess + table$std_error, NA)
  limits <- range(0, table$excess, bars, na.rm = TRUE)
  limits <- limits + c(-0.04, 0.04) * max(diff(limits), 1e-6)
  layers <- list(
    c(list(geom = "path", x = c(bars), y = rep(rows, each = 3)), look),
    c(list(geom = "points", x = table$excess, y = rows), look),
    c(list(geom = "points", x = table$excess[table$chosen], y = rows[table$chosen]), chosen),
    c(list(geom = "text", x = limits[1], y = rows + 0.15, label = labels, adj = c(-0.02, 0), angle = 0), look)
  )
  list(list(
    xlim = limits, ylim = c(0.5, nrow(table) + 1), xlab = "score above the best", ylab = "", log = "",
    layers = layers, legend = list(c(list(label = "chosen", geom = "points"), chosen)), corner = "topright"
  ))
}

# The scene in the user's `col`, `lty` and `lwd`, which are recycled over its series.
restyled <- function(scene, col = NULL, lty = NULL, lwd = NULL) {
  restyle <- function(layer) {
    pick <- function(values) values[(layer$series - 1) %% length(values) + 1]
    if (layer$series > 0) {
      if (length(col)) layer$colour <- pick(col)
      if (length(lty)) layer$lty <- pick(lty)
      if (length(lwd)) layer$lwd <- pick(lwd)
    }
    if (layer$alpha < 1) layer$colour <- grDevices::adjustcolor(layer$colour, layer$alpha)
    layer
  }
  lapply(scene, function(panel) {
    panel[c("layers", "legend")] <- lapply(panel[c("layers", "legend")], lapply, restyle)
    panel
  })
}

# The row and the column of each panel of a pairs plot, which fills a lower triangle row by row.
cells_of <- function(count) {
  cells <- which(upper.tri(diag(count), diag = TRUE), arr.ind = TRUE)
  list(row = cells[, 2], column = cells[, 1])
}

field_of <- function(items, name, otherwise = NA) {
  unlist(lapply(items, function(item) if (is.null(item[[name]])) otherwise else item[[name]]))
}
