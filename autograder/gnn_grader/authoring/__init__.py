"""From a lesson's sources to a compiled `Lesson` and its editions, and the proof that its checks work."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
