"""Builds the documents of a snapshot, and the input files of `crossplane render`."""
