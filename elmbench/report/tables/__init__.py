"""The tables of any study, and their file formats."""
