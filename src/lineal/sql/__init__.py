"""SQL lineage, on sqlglot's parser. Pure: text in, values out."""

import logging
import warnings

# sqlglot logs each statement that it keeps as an opaque command; here those become findings.
logging.getLogger("sqlglot").addHandler(logging.NullHandler())
# It also compiles some of users' literals as regular expressions, about which Python may warn.
warnings.filterwarnings("ignore", category=FutureWarning, module=r"lineal\.sql\.|sqlglot\.")

# sqlglot builds a tree from almost any text, with parts missing or in places where none belongs.
# What that raises further on costs one statement, which is reported.
SURPRISES = (AssertionError, AttributeError, LookupError, RecursionError, TypeError, ValueError)
