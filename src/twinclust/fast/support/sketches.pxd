from twinclust.fast.support.crew cimport Crew, PerWorker
from twinclust.fast.support.kernels cimport Rows, Sketch, sketch_kernels
from twinclust.fast.support.table cimport Table


cdef class Sketches:
    cdef Sketch sketch
    cdef Crew crew
    cdef const sketch_kernels* kernels
    cdef object stored
    cdef PerWorker scratch

    cdef int store_rows(self, Table points) except -1
    cdef float* sketch_window(self, Table points, Py_ssize_t start, Py_ssize_t count, float* groups,
                              int worker) noexcept nogil
    cdef int sketch_centres(self, const Rows* centres, float* groups) except -1


cdef bint worth_screening(Crew crew, Table points, double centres)
cdef bint prefers_int8(Crew crew, Table points, double centres)
cdef tuple frame(Table points)
