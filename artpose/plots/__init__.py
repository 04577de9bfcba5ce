"""Charts for an article: ellipses, contours, dendrograms and sheets of figures, as SVG, PNG and CSV."""
