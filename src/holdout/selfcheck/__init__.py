"""The kit that labs use as `import tests as t`. It imports nothing of Holdout's.

A release joins these modules, in this order, into the lab's tests.py. So no two may define one
name, and each imports from the others only with `from holdout.selfcheck.MODULE import NAME`.
"""

MODULES = (
    *("messages", "cells", "variants", "files", "hints", "illustrations", "answers", "parts"),
    *("checks", "forms", "values", "corrections", "lifting", "start"),
)
