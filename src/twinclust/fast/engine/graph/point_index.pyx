"""An index of points that move and leave: the blocks of cext/graph/point_index.h, and boxes round them."""

from libc.math cimport INFINITY
from libc.stdint cimport INT32_MAX, int32_t
from libc.string cimport memset

from twinclust.fast.engine.data.dense_rows cimport Table
from twinclust.fast.engine.runtime.arena cimport data_ptr
from twinclust.fast.engine.runtime.executor cimport Executor
from twinclust.fast.engine.screen.kernels cimport MOST_SCREENED_COLUMNS
from twinclust.fast.engine.screen.quantised_rows cimport origin_and_scale

cdef int32_t NEVER = INT32_MAX  # the birth of an empty lane, which no query can come after


cdef bint suits_float32(Executor executor, Table points):
    return executor.settings.screen != "off" and points.d <= MOST_SCREENED_COLUMNS


cdef inline int32_t* births(PointIndex index, int level, Py_ssize_t number) noexcept nogil:
    return <int32_t*>index.block(level, number)


cdef void clear_last_block(PointIndex index, int level, Py_ssize_t lanes) noexcept nogil:
    cdef Py_ssize_t last = blocks_for(lanes) - 1, lane
    memset(index.block(level, last), 0xff, index.block_bytes[level])  # NaN, in either type
    for lane in range(BLOCK):
        births(index, level, last)[lane] = NEVER


cdef inline int32_t earliest(const int32_t* lanes) noexcept nogil:
    cdef int32_t least = NEVER, lane
    for lane in range(BLOCK):
        least = min(least, lanes[lane])
    return least


cdef void set_birth(PointIndex index, Py_ssize_t slot, int32_t birth) noexcept nogil:
    """The boxes above follow, so that a search never opens one that has no older point left in it."""
    cdef int level
    cdef int32_t* lanes
    cdef int32_t before
    for level in range(index.height + 1):
        lanes = births(index, level, slot // BLOCK)
        before = lanes[slot % BLOCK]
        lanes[slot % BLOCK] = birth
        slot //= BLOCK
        if level == index.height or births(index, level + 1, slot // BLOCK)[slot % BLOCK] != before:
            return
        birth = earliest(lanes)


cdef class PointIndex:
    def __init__(self, Executor executor, Table table, offsets, bint is_float32):
        """Point i is row i of the table plus, unless they are None, row i of the offsets."""
        cdef Py_ssize_t d = table.d, real = 4 if is_float32 else 8, blocks = table.n
        self.executor, self.is_float32, self.block_nanoseconds = executor, is_float32, 4 + 0.2 * real * d
        cdef int target = executor.target
        self.kernels = index_float32_for(target) if is_float32 else index_float64_for(target)
        self.points = Points(table.rows, NULL, <double*>executor.arena.alloc(d * sizeof(double)), 1)
        if offsets is not None:
            self.points.offsets = <double*>data_ptr(offsets)
        if is_float32:
            origin, self.points.scale = origin_and_scale(table)
            self.points.origin = <double*>data_ptr(origin)
        cdef double rounding = 2.0 ** -23 if is_float32 else 2.0 ** -50
        self.stretch = self.points.scale ** 2 * (1 + 0.125 / d + (d + 16) * rounding)
        self.rows = <int32_t*>executor.arena.alloc(table.n * sizeof(int32_t))
        self.slot_of = <int32_t*>executor.arena.alloc(table.n * sizeof(int32_t))
        cdef int level = 0
        while level < 2 or blocks > 1:
            blocks = blocks_for(blocks)
            self.block_bytes[level] = BLOCK * (sizeof(int32_t) + real * (2 + (2 * d if level else d)))
            self.levels[level] = <char*>executor.arena.alloc(blocks * self.block_bytes[level])
            level += 1

    cdef void reset(self, const int32_t* rows, Py_ssize_t count) noexcept nogil:
        """Give these rows the first slots, and drop the boxes. Each row must then be stored."""
        cdef Py_ssize_t slot
        self.count, self.height = count, 0
        for slot in range(count):
            self.rows[slot] = rows[slot]
            self.slot_of[rows[slot]] = slot
        clear_last_block(self, 0, count)

    cdef void store(self, int32_t row, int32_t birth, double weight) noexcept nogil:
        """Round a point into its slot. Under boxes, its birth may only rise and its weight only fall."""
        cdef Py_ssize_t slot = self.slot_of[row], above = slot, d = self.points.rows.columns, level
        cdef void* block = self.block(0, slot // BLOCK)
        self.kernels.store(&self.points, row, block, slot % BLOCK)
        self.kernels.set_weight(block, slot % BLOCK, weight)
        set_birth(self, slot, birth)
        for level in range(1, self.height + 1):
            above //= BLOCK
            self.kernels.widen(block, slot % BLOCK, d, self.block(level, above // BLOCK), above % BLOCK)

    cdef void remove(self, int32_t row) noexcept nogil:
        set_birth(self, self.slot_of[row], NEVER)

    cdef Query query(self, int32_t row, void* values) noexcept nogil:
        """A query from a stored point, with no limit yet. `values` has room for a double a column."""
        cdef Query query = Query(values, self.points.rows.columns, INFINITY, 0, 0)
        self.kernels.read(self.block(0, self.slot_of[row] // BLOCK), self.slot_of[row] % BLOCK, &query)
        return query

    cdef void draw_boxes(self) noexcept nogil:
        cdef Py_ssize_t blocks = blocks_for(self.count), d = self.points.rows.columns, number
        cdef void* boxes
        while self.height == 0 or blocks > 1:
            clear_last_block(self, self.height + 1, blocks)
            for number in range(blocks):
                boxes = self.block(self.height + 1, number // BLOCK)
                self.kernels.enclose(self.block(self.height, number), d, self.height, boxes, number % BLOCK)
                (<int32_t*>boxes)[number % BLOCK] = earliest(births(self, self.height, number))
            blocks = blocks_for(blocks)
            self.height += 1
