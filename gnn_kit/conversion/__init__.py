"""Converts between the fields of a `Graph` and arrays, tables, NetworkX and PyTorch Geometric."""
