from twinclust.fast.accel.linkage.centroids cimport Method
from twinclust.fast.engine.metric.space cimport Space
from twinclust.fast.engine.runtime.executor cimport Executor


cdef plan(Executor executor, Space space, Method method)
