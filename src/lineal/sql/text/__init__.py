"""From a file's text to its statements, each parsed alone, so that a bad one costs only itself."""
