"""Cairn keeps a coding session's decisions when its context is compacted.

The public Python names are `__version__` and those in `cairn.api`. Every other module is private.
"""

__version__ = "0.3.0"
