/* The point index in float32: twice the lanes, and half the memory to read. */
#define real float
#define VECTOR(name) vf##name
#define ROUNDING 0x1p-24
#define UNDERFLOW_SLACK 0x1p-60
#define FARTHEST 0x1p100
#include "graph/index_kernels.h"

DEFINE_KERNELS(index_float32) = INDEX_KERNELS;
