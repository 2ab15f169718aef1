"""One module a subcommand, named after it, each with a function `command`.

Only the one that is run is imported, but `ptm-lab --help` imports all: none loads torch at the top.
"""
