"""Memory for any LLM agent, kept in Markdown files that its owner can read and edit.

`__init__.pyi` lists the public names. Each is imported on first use, so that the command line
starts quickly.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
