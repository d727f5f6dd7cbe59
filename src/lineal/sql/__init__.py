"""SQL lineage, on sqlglot's parser. Pure: text in, values out."""

import logging

# sqlglot logs each statement that it keeps as an opaque command; here those become findings.
logging.getLogger("sqlglot").addHandler(logging.NullHandler())
