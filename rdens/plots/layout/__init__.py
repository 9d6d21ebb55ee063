"""What a picture shows, as plain arrays: scales, ranges, bars and contours. Nothing here needs matplotlib."""
