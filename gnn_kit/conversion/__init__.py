"""Converts between the fields of a `Graph` and arrays, tables, NetworkX and PyTorch Geometric."""

import lazy_loader

# The readers and writers load on first use, so that `Graph` is quick to import.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
