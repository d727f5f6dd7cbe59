"""Programs that run on a project's own Python, where Lineal is not installed.

They import nothing of ours from outside this folder, and keep to Python 3.9.
"""
