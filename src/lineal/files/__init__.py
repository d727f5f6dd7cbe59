"""Read users' files and folders, however they were saved."""
