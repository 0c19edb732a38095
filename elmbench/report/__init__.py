"""Tables, figures and the page, drawn from stored results alone."""
