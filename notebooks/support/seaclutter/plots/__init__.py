"""One style, and the panels that several notebooks share."""
