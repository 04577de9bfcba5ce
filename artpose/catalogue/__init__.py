"""Catalogues as museums and spreadsheets save them: their tables, columns, dates and artists, joined to pictures."""
