"""k-means++'s choices, settled by estimates wherever their bounds leave one answer.

A new centre lowers the potential only through the rows that it takes over. One screening pass marks,
for all the candidates at once, the rows that each might take, and bounds each one's gain. Only marked
rows are ever measured exactly: for the winner, and for rivals whose bounds overlap.
"""

from libc.math cimport INFINITY, ilogb, isfinite, ldexp
from libc.stdint cimport int32_t, int64_t, uint32_t
from libc.string cimport memcmp, memset

from twinclust.fast.accel.kmeans.d2_sampler cimport BLOCK, Odds
from twinclust.fast.accel.kmeans.kernels cimport MARK_BITS, Gain, seeding_gain_for
from twinclust.fast.engine.data.dense_rows cimport Table
from twinclust.fast.engine.data.kernels cimport Rows
from twinclust.fast.engine.metric.kernels cimport MARGIN, to_centres_for
from twinclust.fast.engine.runtime.arena cimport thread_local
from twinclust.fast.engine.runtime.cpu cimport MOST_LANES
from twinclust.fast.engine.runtime.executor cimport Executor
from twinclust.fast.engine.runtime.tally cimport count_distances
from twinclust.fast.engine.screen.kernels cimport Codes, codes_size, code_words
from twinclust.fast.engine.screen.quantised_rows cimport Quantiser, prefers_int8, worth_screening

cdef enum:
    WINDOW = 256  # rows sketched at a time, and screened while still in the cache, if none are stored
    FEW_CENTRES = 4  # sketching the rows again for each costs less than the memory to store them

# A float64 sum of n terms, in any order, is within n·2⁻⁵³ of exact. This allows four times that.
cdef double ROUNDING_PER_ROW = 2.0**-51
# Scaled squares stay between these, so that float32 products with the weights neither vanish nor overflow.
cdef double LEAST_SCALED = 2.0**-60, MOST_SCALED = 2.0**90, LEAST_SCALED_WEIGHT = 2.0**-60


cdef void screen_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    (<Shortlist>context).screen_shard(start, stop, worker)


cdef void measure_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    (<Shortlist>context).measure_shard(start, stop, worker)


cdef class Shortlist:
    def __init__(self, Executor executor, Table points, Odds costs, Py_ssize_t k, Py_ssize_t trials):
        """The factors of `costs` are the squared distances to the nearest centre, kept up to date here."""
        self.executor, self.points, self.costs, self.trials = executor, points, costs, trials
        self.kernels, self.exact = seeding_gain_for(executor.target), to_centres_for(executor.target)
        self.weights, self.closest = costs.weights, costs.factors
        self.words = (points.n + MARK_BITS - 1) // MARK_BITS
        self.candidate_rows = <double*>executor.arena.alloc(trials * points.d * sizeof(double))
        self.marks = <uint32_t*>executor.arena.alloc(trials * self.words * sizeof(uint32_t))
        memset(self.marks, 0xFF, trials * self.words * sizeof(uint32_t))
        self.gains, self.measured = executor.arena.per_thread(trials * sizeof(Gain)), executor.arena.per_thread(sizeof(int64_t))
        self.candidates = []
        if k > 1 and worth_screening(executor, points, (k - 1) * trials):
            self.sketches = Quantiser(executor, points, prefers_int8(executor, points, (k - 1) * trials))
            self.prepare_screen(k)

    cdef int prepare_screen(self, Py_ssize_t k) except -1:
        cdef Py_ssize_t size = self.words * MARK_BITS * sizeof(float), row
        if self.points.is_mapped or (k <= FEW_CENTRES and not self.sketches.codes.is_int8):
            self.windows = self.executor.arena.per_thread(codes_size(&self.sketches.codes, WINDOW) * sizeof(float))
        else:
            self.sketches.store_rows(self.points)
        self.scale = self.sketches.codes.scale**2 / 2
        self.scaled_closest = <float*>self.executor.arena.alloc(size)
        self.candidate_sketches = <float*>self.executor.arena.alloc(
            codes_size(&self.sketches.codes, self.trials) * sizeof(float)
        )
        self.weight_scale = ldexp(1, -ilogb(self.weights.magnitudes.largest or 1))
        if self.weights.values:
            self.scaled_weights = <float*>self.executor.arena.alloc(size)
            for row in range(self.points.n):
                self.scaled_weights[row] = self.weights.values[row] * self.weight_scale
        return 0

    cdef int load(self, Table source, list candidates) except -1:
        """Copy the candidates' rows, leaving out repeats, which could only tie with an earlier one."""
        cdef Py_ssize_t d = self.points.d, count = 0, candidate, column, earlier
        cdef double* row
        self.candidates = []
        for candidate in candidates:
            row = self.candidate_rows + count * d
            for column in range(d):
                row[column] = source.at(candidate, column)
            for earlier in range(count):
                if not memcmp(row, self.candidate_rows + earlier * d, d * sizeof(double)):
                    break
            else:
                self.candidates.append(candidate)
                count += 1
        self.loaded = count
        return 0

    cdef int mark(self) except -1:
        """Mark the rows that each loaded candidate might take (all, with no screen), and bound its gain."""
        cdef Rows rows = Rows(self.candidate_rows, self.loaded, self.points.d, False)
        if self.sketches is not None:
            self.sketches.encode_centres(&rows, self.candidate_sketches)
            memset(self.gains.start, 0, self.gains.stride * self.executor.threads)
            self.executor.parallel_for(screen_shard, <void*>self, self.points.n, 1 + self.points.d / 16.0)
            count_distances(0, rows.count * self.points.n, 0)
        return 0

    cdef list contenders(self, list candidates):
        """Those of the candidates that might leave the lowest potential, in order. Nearly always one."""
        self.load(self.points, candidates)
        count_distances(len(candidates) * self.points.n, 0, 0)
        self.mark()
        # Gains this close could leave potentials that round to the same number.
        cdef double slack = self.costs.rough_total * (self.points.n + 4) * ROUNDING_PER_ROW + 1e-300
        trials = list(range(self.loaded))
        cdef bint screened = self.sketches is not None
        if screened and self.weights.magnitudes.smallest * self.weight_scale >= LEAST_SCALED_WEIGHT:
            trials = self.leaders(
                trials, slack * self.scale * self.weight_scale + self.points.n * 4 * LEAST_SCALED
            )
        if len(trials) > 1:
            memset(self.gains.start, 0, self.gains.stride * self.executor.threads)
            for trial in trials:
                self.measure(trial, False)
            trials = self.leaders(trials, slack)
        return [self.candidates[trial] for trial in trials]

    cdef list leaders(self, list trials, double slack):
        """Drop each trial whose gain is certainly below another's. A gain that overflowed says nothing."""
        cdef Gain* gains = <Gain*>thread_local(self.gains, 0)
        cdef double best = 0
        cdef Py_ssize_t trial
        for trial in trials:
            for worker in range(1, self.executor.threads):
                gains[trial].least += (<Gain*>thread_local(self.gains, worker))[trial].least
                gains[trial].most += (<Gain*>thread_local(self.gains, worker))[trial].most
            if isfinite(gains[trial].least):
                best = max(best, gains[trial].least)
        return [trial for trial in trials if not gains[trial].most + slack < best]

    cdef void screen_shard(self, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
        cdef Codes codes = self.sketches.codes
        cdef Py_ssize_t size = stop - start
        while start < stop:
            if self.windows.start:
                size = min(<Py_ssize_t>WINDOW, stop - start)
                codes.groups = self.sketches.encode_window(
                    self.points, start, size, <float*>thread_local(self.windows, worker), worker
                )
            else:
                codes.groups += start * code_words(&codes)
            self.kernels.screen(&codes, size, self.scaled_closest + start,
                                self.scaled_weights + start if self.scaled_weights else NULL,
                                self.candidate_sketches, self.loaded, self.marks + start // MARK_BITS,
                                self.words, <Gain*>thread_local(self.gains, worker))
            start += size

    cdef int measure(self, Py_ssize_t trial, bint adopting) except -1:
        """Work out a trial's distance to its marked rows, and add up its gain or, adopting it, keep them."""
        self.current, self.adopting = trial, adopting
        memset(self.measured.start, 0, self.measured.stride * self.executor.threads)
        self.executor.parallel_for(measure_shard, <void*>self, self.points.n, 0.5 + self.points.d / 32.0, BLOCK)
        for worker in range(self.executor.threads):
            count_distances(0, 0, (<int64_t*>thread_local(self.measured, worker))[0])
        return 0

    cdef void measure_shard(self, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
        cdef int32_t rows[STRETCH + MOST_LANES]
        cdef double distances[STRETCH]
        cdef Py_ssize_t count
        while start < stop:
            count = self.kernels.marked(self.marks + self.current * self.words, start,
                                        min(start + STRETCH, stop), rows)
            self.exact.to_own(&self.points.rows, rows, 0, count,
                              self.candidate_rows + self.current * self.points.d, NULL, distances)
            if self.adopting:
                self.keep(start, rows, distances, count)
            else:
                self.weigh(rows, distances, count, worker)
            (<int64_t*>thread_local(self.measured, worker))[0] += count
            start += STRETCH

    cdef void weigh(self, const int32_t* rows, const double* distances, Py_ssize_t count,
                    int worker) noexcept nogil:
        cdef Gain* gain = <Gain*>thread_local(self.gains, worker) + self.current
        cdef double gained = 0
        cdef Py_ssize_t i
        for i in range(count):
            gained += self.weights.at(rows[i]) * max(self.closest[rows[i]] - distances[i], 0.0)
        gain.least += gained
        gain.most += gained

    cdef void keep(self, Py_ssize_t start, const int32_t* rows, const double* distances,
                   Py_ssize_t count) noexcept nogil:
        cdef double* closest = self.closest
        cdef float* scaled_closest = self.scaled_closest
        cdef double least, scale = self.scale * (1 + MARGIN / 2)
        cdef Py_ssize_t i
        cdef unsigned blocks = 0
        for i in range(count):
            closest[rows[i]] = least = min(closest[rows[i]], distances[i])
            blocks |= 1u << (rows[i] - start) // BLOCK
            if scaled_closest:
                least = least * scale + LEAST_SCALED
                scaled_closest[rows[i]] = least if least < MOST_SCALED else INFINITY
        for i in range(STRETCH // BLOCK):
            if blocks >> i & 1:
                self.costs.add_block(start // BLOCK + i)

    cdef int adopt(self, Py_ssize_t centre) except -1:
        """Make a row a centre: the first, or one of the latest candidates."""
        if not self.candidates:
            self.load(self.points, [centre])
            count_distances(self.points.n, 0, 0)
        self.measure(self.candidates.index(centre), True)
        self.costs.accumulate()
        return 0
