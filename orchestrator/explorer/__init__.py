"""The web pages of `artpose serve`: HTML and SVG made on the server, and a little JavaScript for dragging."""
