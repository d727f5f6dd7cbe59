"""Run the command line as `python -m lineal`."""

from lineal.cli import main

main()
