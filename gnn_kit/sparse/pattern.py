"""Where a sparse matrix has entries, sorted once by row and once by column, and the kernels that use that."""

import warnings
from functools import cached_property

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor
from torch.utils.weak import WeakIdKeyDictionary

from gnn_kit.sparse.modes import is_recording, transforming

_SHORT = 2**16
_LANES = 8  # The fused kernel is several times slower on a width that is not a multiple of this.
_NARROW = 32
_NUMBER_OF_SIZE = {4: torch.int32, 8: torch.int64, 16: torch.complex128}  # In bytes.
_SAMPLE_CHUNK = 1 << 24  # Numbers gathered at a time, where torch has no fused kernel.

# torch says once per process, on stderr, that its CSR layout is in beta. Let that happen here, unheard.
with warnings.catch_warnings():
    warnings.simplefilter("ignore")
    torch.zeros(1, 1).to_sparse_csr()


def stable_order(keys: Tensor, limit: int) -> Tensor:
    """The stable argsort of `keys` [items], which are integers from 0 to `limit` - 1."""
    # A mini-batch is sorted afresh at every step, and on short arrays NumPy is several times faster.
    if keys.is_cpu and (limit < _SHORT or len(keys) < _SHORT) and not transforming():
        return torch.from_numpy(keys.numpy().astype(np.min_scalar_type(limit)).argsort(kind="stable"))
    return keys.argsort(stable=True)


class Groups:
    """Items sorted into `size` groups by `index` [items], as edges are by their receiver."""

    def __init__(self, index: Tensor, size: int) -> None:
        """Nothing may change `index` afterwards."""
        self.index = index.to(torch.int32 if max(size, len(index)) < 2**31 else torch.int64).contiguous()
        self.size = size

    @cached_property
    def counts(self) -> Tensor:
        """The number of items in each group, [size]."""
        return self.offsets.diff()

    @cached_property
    def offsets(self) -> Tensor:
        """Where each group starts among the sorted items, and where the last ends, [size + 1]."""
        return torch.bincount(self.index + 1, minlength=self.size + 1).cumsum(0, dtype=self.index.dtype)

    @cached_property
    def in_order(self) -> bool:
        index = self.index.numpy() if self.index.is_cpu else self.index  # NumPy starts up faster.
        return not (index[1:] < index[:-1]).any()

    @cached_property
    def order(self) -> Tensor:
        """The permutation that sorts the items, [items]."""
        if self.in_order:
            return torch.arange(len(self.index), dtype=self.index.dtype, device=self.index.device)
        return stable_order(self.index, self.size).to(self.index.dtype)

    def sort(self, values: Tensor) -> Tensor:
        """Put `values` [items, ...] in the order of their groups."""
        return values if self.in_order else _pick_rows(values, self.order)

    def sort_constant(self, values: Tensor) -> Tensor:
        """As `sort`, done once for `values` that never change. Records no gradient."""
        if self.in_order:
            return values
        if (result := self._sorted_constants.get(values)) is None:
            result = self._sorted_constants[values] = self.sort(values.detach())
        return result

    @cached_property
    def _sorted_constants(self) -> WeakIdKeyDictionary:
        return WeakIdKeyDictionary()

    def unsort(self, values: Tensor) -> Tensor:
        """Undo `sort`."""
        return values if self.in_order else _pick_rows(values, self._rank)

    @cached_property
    def _rank(self) -> Tensor:
        positions = torch.arange(len(self.order), dtype=self.order.dtype, device=self.order.device)
        return torch.empty_like(positions).scatter_(0, self.order.long(), positions)

    def per_head(self, heads: int) -> "Groups":
        """Each item and each group `heads` times over, as in a flattened [items, heads]."""
        offsets = torch.arange(heads, dtype=self.index.dtype, device=self.index.device)
        return Groups(offsets.add(self.index[:, None], alpha=heads).flatten(), self.size * heads)

    def sum(self, values: Tensor) -> Tensor:
        """Add up `values` [items, width] within each group, giving [size, width]. Records no gradient."""
        return _bag_sums(values, self.order, self.offsets, None)

    def spread(self, values: Tensor) -> Tensor:
        """Give each item its group's row of `values` [size, width], giving [items, width]."""
        return _pick_rows(values, self.index)


class Pattern:
    """The positions of a matrix's entries, in any order and perhaps repeated."""

    def __init__(self, rows: Groups, columns: Groups) -> None:
        self.rows = rows
        self.columns = columns
        self.shape = (rows.size, columns.size)
        self._per_head: dict[int, Pattern | None] = {}

    def per_head(self, heads: int) -> "Pattern | None":
        """One pattern for all heads, which saves a small graph many short calls.

        None for a large graph, and the first time: a mini-batch that is used once would not repay the sorting.
        """
        if heads == 1:
            return self
        if max(self.shape) * heads >= _SHORT or len(self.rows.index) * heads > _SAMPLE_CHUNK:
            return None
        if heads not in self._per_head:
            self._per_head[heads] = None
        elif self._per_head[heads] is None:
            self._per_head[heads] = Pattern(self.rows.per_head(heads), self.columns.per_head(heads))
        return self._per_head[heads]

    @cached_property
    def transposed(self) -> "Pattern":
        return Pattern(self.columns, self.rows)

    @cached_property
    def _sorted_columns(self) -> Tensor:
        return self.rows.sort(self.columns.index)

    def multiply(self, values: Tensor | None, dense: Tensor, *, constant: bool = False) -> Tensor:
        """The matrix of `values` [entries] (None for ones) times `dense` [columns, width].

        `constant` values are worth keeping in sorted order for the next call.
        """
        if values is not None:
            values = self.rows.sort_constant(values) if constant else self.rows.sort(values)
        return _bag_sums(dense, self._sorted_columns, self.rows.offsets, values)

    def multiply_heads(self, values: Tensor, dense: Tensor) -> Tensor:
        """One product per head: `values` [entries, heads] and `dense` [columns, heads, width]."""
        heads = zip(self.rows.sort(values).T, dense.transpose(0, 1), strict=True)
        return torch.stack([_bag_sums(x, self._sorted_columns, self.rows.offsets, w) for w, x in heads], 1)

    def sample(self, left: Tensor, right: Tensor) -> Tensor:
        """`left @ right.T` at the entries only, [entries], for `left` [rows, width], `right` [columns, width]."""
        entries = len(self.rows.index)
        if (
            (left.is_cpu or left.is_cuda)
            and left.dtype in (torch.float32, torch.float64)
            and entries <= len(left) * len(right)
        ):
            if spare := -left.shape[1] % _LANES:
                left, right = F.pad(left, (0, spare)), F.pad(right, (0, spare))
            where = torch.sparse_csr_tensor(
                self.rows.offsets,
                self._sorted_columns,
                left.new_zeros(entries),
                self.shape,
                check_invariants=False,
            )
            return self.rows.unsort(torch.sparse.sampled_addmm(where, left, right.T, beta=0).values())
        step = max(1, _SAMPLE_CHUNK // max(1, left.shape[1]))
        chunks = zip(self.rows.index.split(step), self.columns.index.split(step), strict=True)
        return torch.cat([(left[rows] * right[columns]).sum(1) for rows, columns in chunks])


def _pick_rows(table: Tensor, index: Tensor) -> Tensor:
    if table.is_cuda and table.ndim == 2 and table.shape[1] < _NARROW:
        # torch's CUDA kernel spends a whole block of threads on each row, however short.
        return table.T.index_select(1, index).T.contiguous()
    if transforming():
        return table.index_select(0, index.long())  # An older `vmap` takes no int32.
    # torch's CPU kernel for single numbers is twice as fast as that for short rows, but uses one thread.
    if (number := _row_as_number(table)) and (len(index) < _SHORT or torch.get_num_threads() <= 2):
        return table.view(number).view(-1).index_select(0, index).unsqueeze(1).view(table.dtype)
    return table.index_select(0, index)


def _row_as_number(table: Tensor) -> torch.dtype | None:
    """A dtype of which one number holds a whole row, if `table` can be read so and passes on no derivative."""
    if table.ndim != 2 or type(table) is not Tensor or not table.is_cpu:
        return None
    width = table.shape[1]
    number = _NUMBER_OF_SIZE.get(width * table.element_size())
    if not number or is_recording(table):
        return None
    is_aligned = not table.storage_offset() and not table.data_ptr() % number.itemsize
    return number if is_aligned and table.stride() == (width, 1) else None


def _bag_sums(table: Tensor, picks: Tensor, offsets: Tensor, weights: Tensor | None) -> Tensor:
    """Weighted sums of rows of `table`. This is a CSR product, and torch's fastest on the CPU."""
    if table.numel() == 0 or picks.numel() == 0:
        return table.new_zeros(len(offsets) - 1, table.shape[1])
    # Given an input that requires a gradient, `embedding_bag` would also prepare for a backward pass.
    weights = None if weights is None else weights.contiguous()
    return torch._embedding_bag_forward_only(
        table.contiguous(), picks, offsets, False, 0, False, weights, True
    )[0]
