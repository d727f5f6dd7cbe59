"""git: the log of commits, and CODEOWNERS. Every scan reads them for the code that it found."""
