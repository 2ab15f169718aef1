"""One module a subcommand, named after it, each with a function `command`.

All are imported at start-up, so they import anything slow inside that function.
"""
