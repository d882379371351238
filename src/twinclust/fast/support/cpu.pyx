"""The instruction sets that this processor can run, from the plainest to the widest."""

from twinclust.fast.support.kernels cimport BASELINE_NAME, widest_target

TARGETS = ("scalar", BASELINE_NAME.decode(), "avx2", "avx512")[: widest_target() + 1]
