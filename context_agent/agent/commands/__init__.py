"""Bang commands: the parser, and the table from which dispatch, help and completion come."""
