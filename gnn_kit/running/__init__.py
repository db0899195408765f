"""Runs a notebook's answers in short-lived processes, for `verify` and the grader alike. This imports no torch."""
