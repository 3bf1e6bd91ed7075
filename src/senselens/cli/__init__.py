"""The command line: arguments in, a call to the Python API, results out.

Modules here import nothing heavy until their command runs, so that `--help` is instant.
"""
