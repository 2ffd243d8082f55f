"""One module per rule, with its page and its examples."""
