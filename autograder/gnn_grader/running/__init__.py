"""Runs a class's code on all cores, confined. What runs inside each process is in `gnn_kit.running`."""

from gnn_grader.running.runner import GraderFailure, Runner
from gnn_grader.running.workers import CannotConfineError, Sandbox

__all__ = ["CannotConfineError", "GraderFailure", "Runner", "Sandbox"]
