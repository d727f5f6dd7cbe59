"""Note which names each part of a statement uses, in one walk of its syntax tree.

An outline needs no schema and holds no tree. So it can be made in another process and cached, and
is resolved, without parsing again, once the schemas of the statement's inputs are known.
"""
