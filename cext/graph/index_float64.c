/* The point index in float64, for groups that are too tight and too far apart for float32. */
#define real double
#define VECTOR(name) vd##name
#define ROUNDING 0x1p-51
#define UNDERFLOW_SLACK 0x1p-1000
#define FARTHEST INFINITY
#include "graph/index_kernels.h"

DEFINE_KERNELS(index_float64) = INDEX_KERNELS;
