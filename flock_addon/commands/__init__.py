"""The commands of the command line, one to a module. Each has `declare(parser)` and `run(arguments)`."""
