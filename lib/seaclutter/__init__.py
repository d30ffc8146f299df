"""Statistics of echoes from the sea: laws, fits, thresholds and readers."""

import lazy_loader

# The names are listed in __init__.pyi and load on first use, so a fit never waits for pandas.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
