"""Datasets from tables, image folders and OpenML."""
