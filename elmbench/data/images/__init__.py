"""Folders of images: which class, person and part of a split each file belongs to, and its pixels."""
