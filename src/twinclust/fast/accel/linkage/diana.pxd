from twinclust.fast.engine.runtime.executor cimport Executor


cdef split_with_running_sums(Executor executor, distances, Py_ssize_t n, double largest)
