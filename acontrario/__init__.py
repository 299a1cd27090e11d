"""A contrario curve detection: report a structure only when noise would give it less than ε times.

The public names are listed in `__init__.pyi`. Each is imported when it is first used, so that the
command line starts at once.
"""

import lazy_loader

__version__ = "0.2.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
