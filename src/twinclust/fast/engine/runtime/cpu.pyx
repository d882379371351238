"""The instruction sets that this processor can run, from the plainest to the widest."""


TARGETS = ("scalar", BASELINE_NAME.decode(), "avx2", "avx512")[: widest_target() + 1]
