"""The tables, one module for each area. Users query the views in `db/views`, never these."""
