"""One module a feature, each with a list `RACES` of `benchmarks.race.Race`. `predict.py` is one to copy.

Import a library inside its contender, so that no process loads a rival and a missing peer fails alone.
"""
