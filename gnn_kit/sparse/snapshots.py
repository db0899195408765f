"""Compares a tensor with an earlier copy, since writes through NumPy or `.data` leave no other trace."""

import ctypes
import sys

import torch
from torch import Tensor

_PIECE = 2**17  # Widened at a time: few enough to stay in the processor's cache.

_memcmp = ctypes.CDLL("msvcrt" if sys.platform == "win32" else None).memcmp
_memcmp.argtypes = ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t


def unchanged(tensor: Tensor, snapshot: Tensor) -> bool:
    """Whether `tensor` has the same bits as `snapshot`, a contiguous copy that may have narrower integers."""
    if tensor.dtype != snapshot.dtype and tensor.is_cpu:
        pieces = zip(tensor.split(_PIECE), snapshot.split(_PIECE), strict=True)
        return all(unchanged(piece, kept.to(piece.dtype)) for piece, kept in pieces)
    # Several times faster than `torch.equal`. A subclass, such as PyG's `EdgeIndex`, may have no memory.
    if type(tensor) is type(snapshot) is Tensor and tensor.is_cpu and tensor.is_contiguous():
        size = tensor.nbytes
        return size == snapshot.nbytes and not _memcmp(tensor.data_ptr(), snapshot.data_ptr(), size)
    if tensor.is_floating_point():  # NaN differs from itself, and its bits do not.
        tensor, snapshot = tensor.reshape(-1).view(torch.uint8), snapshot.view(-1).view(torch.uint8)
    return torch.equal(tensor, snapshot.to(tensor.dtype))
