"""Running work sync or async, with deadlines and progress reports."""
