from twinclust.fast.accel.linkage.centroids cimport Method
from twinclust.fast.engine.metric.space cimport Space
from twinclust.fast.engine.runtime.executor cimport Executor


cdef str plan(Executor executor, Space space, Method method)
cdef agglomerate_by(str route, Executor executor, Space space, Method method)
