"""The tables, figures and page of any study, drawn from its results alone."""
