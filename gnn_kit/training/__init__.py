"""Training: `fit` for any task, and `train` for the classes or regression targets of nodes."""

from gnn_kit.training.loop import History, fit
from gnn_kit.training.nodes import train

__all__ = ["History", "fit", "train"]
