"""Statistics of echoes from the sea: laws, fits, thresholds and readers."""

import pkgutil

import lazy_loader

# A checkout keeps the package in three roots: lib, notebooks/support and toolkit.
__path__ = pkgutil.extend_path(__path__, __name__)
# The names are listed in __init__.pyi and load on first use, so a fit never waits for pandas.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
