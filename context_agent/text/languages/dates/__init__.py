"""The words and phrases by which each language names days."""
