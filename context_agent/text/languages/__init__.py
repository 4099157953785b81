"""Every word list, by language. A list is one string, with white space between its words."""
