"""Compares a tensor with an earlier copy, since writes through NumPy or `.data` leave no other trace."""

import ctypes
import sys

import torch
from torch import Tensor

_memcmp = ctypes.CDLL("msvcrt" if sys.platform == "win32" else None).memcmp
_memcmp.argtypes = ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t


def unchanged(tensor: Tensor, snapshot: Tensor) -> bool:
    """Whether `tensor` has the same bits as `snapshot`, a contiguous tensor of its shape and dtype."""
    # Several times faster than `torch.equal`. A subclass, such as PyG's `EdgeIndex`, may have no memory.
    if type(tensor) is type(snapshot) is Tensor and tensor.is_cpu and tensor.is_contiguous():
        size = tensor.nbytes
        return size == snapshot.nbytes and not _memcmp(tensor.data_ptr(), snapshot.data_ptr(), size)
    if tensor.is_floating_point():  # NaN differs from itself, and its bits do not.
        tensor, snapshot = tensor.reshape(-1).view(torch.uint8), snapshot.view(-1).view(torch.uint8)
    return torch.equal(tensor, snapshot)
