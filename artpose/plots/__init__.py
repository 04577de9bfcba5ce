"""Plates for an article: ellipses, contours, dendrograms and sheets of figures."""
