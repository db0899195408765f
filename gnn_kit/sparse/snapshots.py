"""Compares a tensor with an earlier copy, since writes through NumPy or `.data` leave no other trace."""

import ctypes
import sys

import torch
from torch import Tensor

_memcmp = ctypes.CDLL("msvcrt" if sys.platform == "win32" else None).memcmp
_memcmp.argtypes = ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t


def unchanged(tensor: Tensor, snapshot: Tensor) -> bool:
    """Whether `tensor` has the same bits as its contiguous `snapshot`."""
    if tensor.shape != snapshot.shape or tensor.dtype != snapshot.dtype:
        return False
    if tensor.is_cpu and tensor.is_contiguous():  # Several times faster than `torch.equal`.
        return not _memcmp(tensor.data_ptr(), snapshot.data_ptr(), tensor.nbytes)
    if tensor.is_floating_point():  # NaN differs from itself, and its bits do not.
        tensor, snapshot = tensor.reshape(-1).view(torch.uint8), snapshot.view(-1).view(torch.uint8)
    return torch.equal(tensor, snapshot)
