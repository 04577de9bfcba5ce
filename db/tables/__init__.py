"""The tables, one module for each area. Users query the views in `db/views`, never these."""

import importlib
import pkgutil

# Foreign keys name tables of other modules, so all are defined together.
for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")
