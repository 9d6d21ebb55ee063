# Pictures in ggplot2. The methods are registered when that package is loaded.

autoplot.medde <- function(object, which = NULL, level = NULL, log = NULL, xlim = NULL, ylim = NULL,
                           colour = NULL, ...) {
  chkDots(...)
  if (dimension_of(object) > 2) log <- "" # the panels of a ggplot share one kind of scale
  scene <- restyled(scene_of(object, which, level, list(log = log, xlim = xlim, ylim = ylim)), colour)
  if (length(scene) == 1) panel_ggplot(scene[[1]]) else pairs_ggplot(scene, variables_of(object))
}

autoplot.rdens_comparison <- function(object, which = c("density", "cdf", "survival", "roc"), colour = NULL, ...) {
  chkDots(...)
  panel_ggplot(restyled(scene_of(object, match.arg(which), NULL, list()), colour)[[1]])
}

autoplot.rdens_selection <- function(object, ...) {
  chkDots(...)
  panel_ggplot(restyled(selection_scene(object))[[1]]) + ggplot2::scale_y_continuous(breaks = NULL)
}

panel_ggplot <- function(panel) {
  ggplot2::ggplot() +
    lapply(panel$layers, as_geom) +
    legend_geoms(panel$legend) +
    list(if (grepl("x", panel$log)) ggplot2::scale_x_log10(), if (grepl("y", panel$log)) ggplot2::scale_y_log10()) +
    ggplot2::coord_cartesian(panel$xlim, panel$ylim, expand = FALSE) +
    ggplot2::labs(x = panel$xlab, y = panel$ylab)
}

# Facets have no limits of their own, so each panel's layers are cut to its limits.
pairs_ggplot <- function(scene, variables) {
  cells <- cells_of(length(variables))
  across <- variables[cells$column]
  titles <- make.unique(ifelse(cells$row == cells$column, across, paste(variables[cells$row], "against", across)))
  geoms <- Map(
    function(panel, title) lapply(panel$layers, function(layer) as_geom(cut_to(layer, panel), title)),
    scene, factor(titles, titles)
  )
  ggplot2::ggplot() +
    unlist(geoms, recursive = FALSE) +
    legend_geoms(scene[[1]]$legend) +
    ggplot2::facet_wrap("panel", scales = "free") +
    ggplot2::labs(x = NULL, y = NULL)
}

cut_to <- function(layer, panel) {
  for (axis in c("x", "y")) {
    limits <- panel[[paste0(axis, "lim")]]
    inside <- pmin(pmax(layer[[axis]], limits[1]), limits[2])
    layer[[axis]] <- if (layer$geom == "polygon") inside else ifelse(inside == layer[[axis]], inside, NA)
  }
  layer
}

as_geom <- function(layer, panel = NULL) {
  data <- data.frame(x = layer$x, y = layer$y, group = cumsum(is.na(layer$x + layer$y)))
  data$panel <- panel
  data$size <- if (layer$geom == "points") I(1.5 * rep_len(layer$cex, nrow(data)))
  data$label <- layer$label
  data <- data[!is.na(data$x + data$y), ]
  colour <- layer$colour
  switch(layer$geom,
    path = ggplot2::geom_path(
      mapped("x", "y", "group"), data,
      colour = colour, linetype = layer$lty, linewidth = layer$lwd / 2
    ),
    points = ggplot2::geom_point(mapped("x", "y", "size"), data, colour = colour, shape = 16),
    polygon = ggplot2::geom_polygon(mapped("x", "y", "group"), data, fill = colour),
    rug = ggplot2::geom_rug(mapped("x"), data, colour = colour, linewidth = 0.2),
    text = ggplot2::geom_text(
      mapped("x", "y", "label"), data,
      colour = colour, hjust = layer$adj[1], vjust = layer$adj[2], angle = layer$angle, size = 2.8
    )
  )
}

# Each aesthetic, from the column of its name.
mapped <- function(...) do.call(ggplot2::aes, sapply(c(...), as.name))

# ggplot2 explains only what is mapped, so the keys are mapped in a layer that has nothing to draw.
legend_geoms <- function(keys) {
  if (!length(keys)) return(NULL)
  labels <- make.unique(field_of(keys, "label"))
  geoms <- field_of(keys, "geom")
  unseen <- data.frame(x = NA_real_, y = NA_real_, colour = factor(labels, labels))
  look <- list(
    shape = c(polygon = 15, points = 16, path = NA)[geoms], size = ifelse(geoms == "polygon", 5, 2),
    linetype = ifelse(geoms == "path", field_of(keys, "lty", "blank"), "blank")
  )
  list(
    ggplot2::geom_point(mapped("x", "y", "colour"), unseen, na.rm = TRUE),
    ggplot2::geom_segment(
      do.call(ggplot2::aes, lapply(c(x = "x", y = "y", xend = "x", yend = "y", colour = "colour"), as.name)), unseen,
      na.rm = TRUE
    ),
    ggplot2::scale_colour_manual(
      NULL,
      values = field_of(keys, "colour"), guide = ggplot2::guide_legend(override.aes = look)
    )
  )
}
