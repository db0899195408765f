"""Finds a student's work in a notebook or its export, for `verify` and the grader alike. No code runs here."""
