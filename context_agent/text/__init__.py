"""Plain text: sentences, terms, dates, tokens and display."""
