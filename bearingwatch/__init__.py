"""Rolling-bearing diagnosis, trained in Python and flown as bit-exact C.

Each command is a function of the same name. The public names are listed in `__init__.pyi`, and load on first
use so that the command line starts quickly.
"""

import lazy_loader

from bearingwatch.common.version import __version__ as __version__

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
