"""Tables, figures and the page, all made from finished runs."""
