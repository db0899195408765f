"""Sparse matrices and the kernels under them."""

from gnn_kit.sparse import refusals, rules, views  # noqa: F401  (these register how each operation behaves)
from gnn_kit.sparse.matrix import SparseMatrix

__all__ = ["SparseMatrix"]
