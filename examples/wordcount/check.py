"""Run the examples in the docstring of the module that the task names."""

import doctest
import importlib
import os
import sys

module = importlib.import_module(os.environ["PUNCHLIST_TITLE"].removesuffix(".py"))
sys.exit(doctest.testmod(module).failed)
