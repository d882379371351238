from twinclust.fast.engine.data.dense_rows cimport Table


cdef Table prepare_unchecked(points, metric, str name)
cpdef Table prepare(points: Any, metric: str = *, name: str = *)
cdef Table prepare_centres(centres, Table points, metric)
