"""k-means++'s draws and choices, made from estimates wherever their bounds leave one answer.

A new centre lowers the potential only through the rows that it takes over: that is its *gain*. One screening
pass marks, for all the candidates at once, the rows that each might take, and bounds each one's gain. Only
marked rows are ever measured exactly: for the winner, and for rivals whose bounds overlap.

Exact sums are given out as Fractions, so that distributed/seeding.py can add up those of many chunks.
"""

from bisect import bisect_right

import numpy as np

from libc.math cimport INFINITY, ilogb, isfinite, ldexp
from libc.stdint cimport int32_t, int64_t, uint32_t
from libc.string cimport memset

from twinclust.fast.engine.data.dense_rows cimport Table, Weights, own_table
from twinclust.fast.engine.exact.accumulator cimport exact, gathered
from twinclust.fast.engine.exact.kernels cimport Accumulator, accumulator_add, empty_accumulator
from twinclust.fast.engine.metric.kernels cimport MARGIN, to_centres_for
from twinclust.fast.engine.runtime.arena cimport Arena, PerThread, thread_local
from twinclust.fast.engine.runtime.cpu cimport MOST_LANES
from twinclust.fast.engine.runtime.executor cimport Executor
from twinclust.fast.engine.runtime.tally cimport count_distances
from twinclust.fast.engine.screen.kernels cimport Codes, code_words, codes_size
from twinclust.fast.engine.screen.quantised_rows cimport Quantiser

from twinclust.contract import inputs
from twinclust.contract.kmeans import SMALLEST_POTENTIAL


cdef extern from "kmeans/seeding_gain.h" nogil:
    enum:
        MARK_BITS

    ctypedef struct Gain:
        double least, most

    ctypedef struct seeding_gain_kernels:
        void screen(const Codes*, Py_ssize_t count, const float* closest, const float* weights,
                    const float* candidates, Py_ssize_t trials, uint32_t* marks, Py_ssize_t, Gain*) nogil
        Py_ssize_t marked(const uint32_t* marks, Py_ssize_t start, Py_ssize_t stop, int32_t* list) nogil
        double rough_sum(const double* values, const double* weights, Py_ssize_t count) nogil

    const seeding_gain_kernels* seeding_gain_for(int target)

cdef enum:
    BLOCK = 256  # rows per partial sum; a draw searches the blocks, then walks one block's rows
    BATCH = 2048  # rows whose marks are listed together
    WINDOW = 256  # rows encoded at a time, and screened while still in the cache, if no codes are stored
    FEW_CENTRES = 4  # encoding the rows again for each costs less than the memory to store them

# Scaled squares and weights stay between these, so that their float32 products neither vanish nor overflow.
cdef double LEAST_SCALED = 2.0**-60, MOST_SCALED = 2.0**90


cdef class Sampler:
    """Draws rows in proportion to weights[row] × values[row]. NULL weights, or both NULL, mean all 1."""

    cdef const seeding_gain_kernels* kernels
    cdef const double* weights
    cdef const double* values
    cdef Py_ssize_t n, blocks
    cdef double* block_sums
    cdef double* running  # the rough sum of the blocks before each
    cdef double rough_total

    def __init__(self, Executor executor, Py_ssize_t n):
        self.kernels, self.n, self.blocks = seeding_gain_for(executor.target), n, (n + BLOCK - 1) // BLOCK
        self.block_sums = <double*>executor.arena.alloc((2 * self.blocks + 1) * sizeof(double))
        self.running = self.block_sums + self.blocks

    cdef inline double chance(self, Py_ssize_t row) noexcept nogil:
        return (self.weights[row] if self.weights else 1) * (self.values[row] if self.values else 1)

    cdef void sum_block(self, Py_ssize_t block) noexcept nogil:
        """Call this for each block whose values changed, then `accumulate`."""
        cdef Py_ssize_t first = block * BLOCK, size = min(<Py_ssize_t>BLOCK, self.n - first)
        cdef const double* weights = self.weights + first if self.weights else NULL
        if self.values:
            self.block_sums[block] = self.kernels.rough_sum(self.values + first, weights, size)
        else:
            self.block_sums[block] = size

    cdef void accumulate(self) noexcept:
        cdef Py_ssize_t block
        for block in range(self.blocks):
            self.running[block + 1] = self.running[block] + self.block_sums[block]
        self.rough_total = self.running[self.blocks]

    def exact_sum(self, Py_ssize_t rows):
        """The sum of the first so many rows' chances."""
        cdef Accumulator total = empty_accumulator()
        cdef Py_ssize_t row
        for row in range(min(rows, self.n)):
            accumulator_add(&total, self.chance(row))
        return exact(&total)

    def first_past(self, double fraction, target=None, before=0) -> int:
        """The first row whose running sum passes that fraction of the total.

        Among many chunks, the exact question is where the running sum, begun at `before`, passes `target`.
        """
        cdef double rough_target = fraction * self.rough_total
        # A term passes through at most this many additions, each losing 2⁻⁵³ of the total at worst.
        # Four times that covers a running sum, the target, and the reference's rounding of both.
        cdef double error = self.rough_total * (self.blocks + 2 * BLOCK) * 2.0**-51
        cdef Py_ssize_t low = 0, high = self.blocks - 1, middle, row
        while low < high:
            middle = (low + high + 1) // 2
            low, high = (middle, high) if self.running[middle] <= rough_target else (low, middle - 1)
        cdef double running = self.running[low]
        for row in range(low * BLOCK, min((low + 1) * BLOCK, self.n)):
            if running + error < rough_target < running + self.chance(row) - error:
                return row
            running += self.chance(row)
        if target is None:
            target = fraction * float(self.exact_sum(self.n))
        return bisect_right(range(self.n), target, key=lambda last: float(before + self.exact_sum(last + 1)))


cdef struct Totals:  # of one thread, in one call of `measure`
    Accumulator gain
    double rough_gain
    int64_t measured


cdef void screen_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    (<ScreenedCosts>context).screen_shard(start, stop, worker)


cdef void measure_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    while start < stop:
        (<ScreenedCosts>context).measure_batch(start, min(start + BATCH, stop), worker)
        start += BATCH


cdef class ScreenedCosts:
    """`Costs` of fast/seeding.pyx. A *trial* is the number of one of the latest candidates."""

    cdef Executor executor
    cdef Table points, candidates
    cdef Weights weights
    cdef readonly Sampler by_weight, by_cost
    cdef double* closest  # each row's squared distance to its nearest centre
    cdef list drawn  # the candidates' row numbers
    cdef uint32_t* marks  # for each trial, `words` words with a bit for each row
    cdef Py_ssize_t words, trials
    # The screen works in scaled float32:
    cdef Quantiser quantiser
    cdef float* scaled_closest
    cdef float* scaled_weights
    cdef float* candidate_codes
    cdef double scale, weight_scale
    cdef PerThread windows, gains
    # What `measure` is doing:
    cdef Py_ssize_t trial
    cdef const int32_t* labels
    cdef bint accepting, is_exact
    cdef PerThread totals

    def __init__(self, Executor executor, Table points, routes, Weights weights, k, Py_ssize_t trials):
        cdef Py_ssize_t row, block
        self.executor, self.points, self.weights, self.trials = executor, points, weights, trials
        self.closest = <double*>executor.arena.alloc(points.n * sizeof(double))
        for row in range(points.n):
            self.closest[row] = INFINITY
        self.by_weight, self.by_cost = Sampler(executor, points.n), Sampler(executor, points.n)
        self.by_weight.values = self.by_cost.weights = weights.values
        self.by_cost.values = self.closest
        for block in range(self.by_weight.blocks):
            self.by_weight.sum_block(block)
        self.by_weight.accumulate()
        self.words = (points.n + MARK_BITS - 1) // MARK_BITS
        self.marks = <uint32_t*>executor.arena.alloc(trials * self.words * sizeof(uint32_t))
        memset(self.marks, 0xFF, trials * self.words * sizeof(uint32_t))  # with no screen, they stay so
        self.totals = executor.arena.per_thread(sizeof(Totals))
        if "screen" in routes[0]:
            self.prepare_screen(Quantiser(executor, points, "int8 screen" in routes), k)

    cdef prepare_screen(self, Quantiser quantiser, Py_ssize_t k):
        cdef Py_ssize_t size = self.words * MARK_BITS * sizeof(float), row
        cdef Arena arena = self.executor.arena
        if self.points.is_mapped or (k <= FEW_CENTRES and not quantiser.codes.is_int8):
            self.windows = arena.per_thread(codes_size(&quantiser.codes, WINDOW) * sizeof(float))
        else:
            quantiser.store_rows(self.points)
        self.quantiser, self.scale = quantiser, quantiser.codes.scale**2 / 2
        self.gains = arena.per_thread(self.trials * sizeof(Gain))
        self.scaled_closest = <float*>arena.alloc(size)
        self.candidate_codes = <float*>arena.alloc(codes_size(&quantiser.codes, self.trials) * sizeof(float))
        self.weight_scale = ldexp(1, -ilogb(self.weights.magnitudes.largest or 1))
        if self.weights.values:
            self.scaled_weights = <float*>arena.alloc(size)
            for row in range(self.points.n):
                self.scaled_weights[row] = self.weights.values[row] * self.weight_scale

    def draw(self, rng, count) -> list[int]:
        cdef double potential = self.by_cost.rough_total
        if 0 < potential <= 2 * SMALLEST_POTENTIAL:
            potential = float(self.by_cost.exact_sum(self.points.n))
        sampler = self.by_cost if potential >= SMALLEST_POTENTIAL else self.by_weight
        return [sampler.first_past(inputs.next_draw(rng)) for _ in range(count)]

    def best_of(self, candidates) -> int:
        distinct = {}  # a repeat could only tie with an earlier candidate
        for candidate in candidates:
            distinct.setdefault(self.points.array[candidate].tobytes(), candidate)
        self.drawn = list(distinct.values())
        self.screen(self.points.array.take(self.drawn, 0))
        # A rough sum of n terms is within n·2⁻⁵³ of exact, and gains this close might leave equal potentials.
        cdef double slack = self.by_cost.rough_total * (self.points.n + 4) * 2.0**-51 + 1e-300
        trials = self.contenders(slack)
        if len(trials) > 1:
            gains = [self.measure(trial, False, False, NULL) for trial in trials]
            trials = [trial for trial, gain in zip(trials, gains) if gain + slack >= max(gains)]
        if len(trials) > 1:
            potential = self.by_cost.exact_sum(self.points.n)
            trials.sort(key=lambda trial: float(potential - self.gain(trial)))
        return self.drawn[trials[0]]

    def add_centre(self, centre) -> None:
        if self.drawn is None:
            self.add_centres(self.points.array[centre : centre + 1], None)
        else:
            self.accept(self.drawn.index(centre))

    def add_centres(self, centres, const int32_t[::1] labels) -> None:
        """Add centres that were not screened: one, or several with each row's nearest in `labels`."""
        self.candidates = own_table(np.ascontiguousarray(centres, np.float64))
        memset(self.marks, 0xFF, self.words * sizeof(uint32_t))
        count_distances(self.points.n, 0, 0)
        self.measure(0, True, False, NULL if labels is None else <int32_t*>&labels[0])

    def accept(self, Py_ssize_t trial) -> None:
        self.measure(trial, True, False, NULL)

    def gain(self, Py_ssize_t trial):
        self.measure(trial, False, True, NULL)
        cdef Accumulator total = gathered(self.totals, self.executor.threads)
        return exact(&total)

    def screen(self, candidates) -> None:
        """Mark the rows that each of at most `trials` candidates might take, and bound its gain."""
        self.candidates = own_table(np.ascontiguousarray(candidates, np.float64))
        cdef Py_ssize_t pairs = self.candidates.n * self.points.n
        count_distances(pairs, 0 if self.quantiser is None else pairs, 0)
        if self.quantiser is not None:
            self.quantiser.encode_centres(&self.candidates.rows, self.candidate_codes)
            memset(self.gains.start, 0, self.gains.stride * self.executor.threads)
            self.executor.parallel_for(screen_shard, <void*>self, self.points.n, 1 + self.points.d / 16.0)

    cdef void screen_shard(self, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
        cdef Codes codes = self.quantiser.codes
        cdef Py_ssize_t size = stop - start
        while start < stop:
            if self.windows.start:
                size = min(<Py_ssize_t>WINDOW, stop - start)
                codes.groups = self.quantiser.encode_window(
                    self.points, start, size, <float*>thread_local(self.windows, worker), worker
                )
            else:
                codes.groups += start * code_words(&codes)
            self.by_cost.kernels.screen(
                &codes, size, self.scaled_closest + start,
                self.scaled_weights + start if self.scaled_weights else NULL,
                self.candidate_codes, self.candidates.n, self.marks + start // MARK_BITS, self.words,
                <Gain*>thread_local(self.gains, worker),
            )
            start += size

    cdef list contenders(self, double slack):
        """The trials, less those whose gain the screen shows to be more than `slack` below another's."""
        cdef Py_ssize_t trial, worker, count = self.candidates.n
        if self.quantiser is None or self.weights.magnitudes.smallest * self.weight_scale < LEAST_SCALED:
            return list(range(count))
        cdef Gain* gains = <Gain*>thread_local(self.gains, 0)
        cdef double best = 0
        for trial in range(count):
            for worker in range(1, self.executor.threads):
                gains[trial].least += (<Gain*>thread_local(self.gains, worker))[trial].least
                gains[trial].most += (<Gain*>thread_local(self.gains, worker))[trial].most
            if isfinite(gains[trial].least):  # a gain that overflowed says nothing
                best = max(best, gains[trial].least)
        slack = slack * self.scale * self.weight_scale + self.points.n * 4 * LEAST_SCALED
        return [trial for trial in range(count) if not gains[trial].most + slack < best]

    cdef measure(self, Py_ssize_t trial, bint accepting, bint is_exact, const int32_t* labels):
        """Find a trial's distance to its marked rows. Keep them if `accepting`, or else add up its gain."""
        self.trial, self.accepting, self.is_exact, self.labels = trial, accepting, is_exact, labels
        memset(self.totals.start, 0, self.totals.stride * self.executor.threads)
        cdef double nanoseconds = 0.5 + self.points.d / 32.0
        self.executor.parallel_for(measure_shard, <void*>self, self.points.n, nanoseconds, BLOCK)
        if accepting:
            self.by_cost.accumulate()
        cdef double rough_gain = 0
        for worker in range(self.executor.threads):
            count_distances(0, 0, (<Totals*>thread_local(self.totals, worker)).measured)
            rough_gain += (<Totals*>thread_local(self.totals, worker)).rough_gain
        return rough_gain

    cdef void measure_batch(self, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
        cdef int32_t[BATCH + MOST_LANES] rows
        cdef double[BATCH] distances
        cdef const double* centre = <const double*>self.candidates.rows.data + self.trial * self.points.d
        cdef const uint32_t* marks = self.marks + self.trial * self.words
        cdef Totals* totals = <Totals*>thread_local(self.totals, worker)
        cdef Py_ssize_t i, count = self.by_cost.kernels.marked(marks, start, stop, rows)
        to_centres_for(self.executor.target).to_own(
            &self.points.rows, rows, 0, count, centre, self.labels, distances
        )
        totals.measured += count
        if self.accepting:
            self.keep(start, rows, distances, count)
            return
        cdef double gain = 0
        for i in range(count):
            gain += self.weights.at(rows[i]) * max(self.closest[rows[i]] - distances[i], 0.0)
            if self.is_exact and distances[i] < self.closest[rows[i]]:
                accumulator_add(&totals.gain, self.by_cost.chance(rows[i]))
                accumulator_add(&totals.gain, -(self.weights.at(rows[i]) * distances[i]))
        totals.rough_gain += gain

    cdef void keep(self, Py_ssize_t start, const int32_t* rows, const double* distances,
                   Py_ssize_t count) noexcept nogil:
        cdef double* closest = self.closest
        cdef float* scaled_closest = self.scaled_closest
        cdef double least, scale = self.scale * (1 + MARGIN / 2)
        cdef Py_ssize_t i
        cdef unsigned changed_blocks = 0
        for i in range(count):
            closest[rows[i]] = least = min(closest[rows[i]], distances[i])
            changed_blocks |= 1u << (rows[i] - start) // BLOCK
            if scaled_closest:
                least = least * scale + LEAST_SCALED
                scaled_closest[rows[i]] = least if least < MOST_SCALED else INFINITY
        for i in range(BATCH // BLOCK):
            if changed_blocks >> i & 1:
                self.by_cost.sum_block(start // BLOCK + i)
