"""Races between twinclust and its peers. Run `python -m benchmarks --help`; add races in `races/`."""
