// The wide filters that do not overshoot, where stored columns do not grow. Each module is this file with a READER.
//
// Each thread walks down a pair of stored columns. No pixel weighs on more than LIVE outputs of its column, so
// it is decoded once and added into sums that stay in registers. A finished row of sums waits in one of SLOTS
// rows of shared memory, until the block filters those along x and stores them.
//
//     source --reader, along y--> sums --> slots --along x--> target
#include "general.cuh"

// scans.rs has the same numbers.
enum { THREADS = 128, BLOCKS = 6 };
// BATCH rows have their loads in flight together. A thread filters EACH slots along x at once.
enum { LIVE = 2, BATCH = 4, SLOTS = BATCH, EACH = 2 };

// With this pitch, a column's slots share no bank.
__shared__ float4 slots[SLOTS][2 * THREADS + 2];

// What every thread does at one source row.
struct __align__(16) Step {
    float weights[LIVE];
    // The lowest live output once the step is done.
    int lowest;
};

// Half of the live outputs have their centres at or before the source row's.
INLINE int lowest_at(u32 index) {
    const u32 from = job.axes[1].length, to = job.axes[1].count;
    return ((2 * index + 1) * to + from) / (2 * from) - LIVE / 2;
}

// The walk goes past the picture, with no weight, until the last outputs have had their turn.
INLINE Step step_at(const Table& table, int index) {
    const int lowest = lowest_at(index);
    Step step;
    step.lowest = lowest_at(index + 1);
#pragma unroll
    for (int n = 0; n < LIVE; n++) {
        const int output = clamp(lowest + n, 0, table.count - 1), tap = index - table.first(output);
        step.weights[n] = output == lowest + n && (u32)tap < (u32)table.taps ? table.weight(output, tap) : 0.0f;
    }
    return step;
}

INLINE float4 add_unless_idle(float4 sum, float weight, float4 p) {
    return READER::FLOATS && weight == 0.0f ? sum : add_weighted(sum, weight, p);
}

// Where decoding is a call, or is followed by one, there is no use in several loads being in flight.
INLINE bool decodes_slowly() { return FINISHES_LAST<READER> || needs_curve(); }

// Gives `add` the pair's pixels in each of BATCH rows.
template <class F> INLINE void take(const READER& reader, const READER::Pair& pair, const READER::Row* rows, F add) {
    float4 pixels[BATCH][2];
    if (decodes_slowly()) {
#pragma unroll 1
        for (int n = 0; n < BATCH; n++) {
            READER().at(pair, READER::Row(rows[n]), pixels[0][0], pixels[0][1]);
            for (float4& p : pixels[0]) p = FINISHES_LAST<READER> ? p : curved(READER().finish(p));
            add(n, pixels[0]);
        }
        return;
    }
#pragma unroll
    for (int n = 0; n < BATCH; n++) reader.at(pair, READER::Row(rows[n]), pixels[n][0], pixels[n][1]);
#pragma unroll
    for (int n = 0; n < BATCH; n++) add(n, pixels[n]);
}

// From sums of what `take` gives to RGBA.
INLINE void finish(float4 (&pixels)[EACH]) {
    if (!decodes_slowly()) {
        for (float4& p : pixels) p = READER().finish(p);
    }
    for (float4& p : pixels) p = job.flags & BOUNDED ? saturate(p) : p;
    if (READER::ALPHA && job.curve & WEIGHED) {
        for (float4& p : pixels) p = from_filters(p);
    }
    for (float4& p : pixels) p.w = READER::ALPHA && job.alpha[0] != 0.0f ? p.w : 1.0f;
}

// A block's outputs along one of the job's axes, counted from the content's first.
struct Part {
    int begin, end;

    INLINE Part(const Parameters& parameters, int axis, bool is_y) {
        const int length = is_y ? parameters.part_height : parameters.part_width, first = (is_y ? blockIdx.y : blockIdx.x) * length;
        begin = first - job.axes[axis].start;
        end = min(first + length, is_y ? parameters.target.axes[1].length : parameters.target.axes[0].length) - job.axes[axis].start;
    }
};

// The same memory, with its axes exchanged if `is_swapped`.
INLINE Target swapped(const Target& target, bool is_swapped) {
    Target result = target;
    if (!is_swapped) return result;
    const int(&step)[2] = target.channels[0].step;
    result.axes[0] = target.axes[1], result.axes[1] = target.axes[0], result.flags ^= TRANSPOSED;
    if (!(target.flags & ARRAY)) result.channels[0].step[0] = step[1], result.channels[0].step[1] = step[0];
    return result;
}

// Filters these rows of outputs along x, and stores them. `is_swapped` if the job's x is the target's y.
INLINE void put_slots(const Parameters& parameters, int2 outputs, int first_column, bool is_swapped) {
    constexpr int SHARERS = SLOTS / EACH;
    const Target target = swapped(parameters.target, is_swapped);
    const Axis &x = job.axes[0], &y = job.axes[1];
    const Table table(parameters.tables, x);
    const Part part(parameters, 0, is_swapped);
    const int output = outputs.x + threadIdx.x % SHARERS * EACH;
    if (output >= outputs.y) return;
#pragma unroll 1
    for (int own = part.begin + threadIdx.x / SHARERS; own < part.end; own += THREADS / SHARERS) {
        float4 pixels[EACH] = {};
        if ((u32)own < (u32)x.count && output + EACH > 0 && output < y.count) {
            const int column = table.first(own) - first_column;
            const float* next = table.weights(own, 0);
#pragma unroll 4
            for (int tap = 0; tap < table.taps; tap++, next += (u32)table.count) {
                const float weight = __ldg(next);
#pragma unroll
                for (int n = 0; n < EACH; n++) pixels[n] = add_unless_idle(pixels[n], weight, slots[(output + n) & (SLOTS - 1)][column + tap]);
            }
        }
        finish(pixels);
        const int u = own + x.start, v = output + y.start;
        pad(target, pixels, 1, u, v);
        auto put = [&](auto place) { put_column(target, place, outputs.y - output, pixels); };
        const int i = stored(target.axes[0], u), j = stored(target.axes[1], v);
        target.flags & ARRAY ? put(Place<true>(target, target.channels[0], i, j)) : put(Place<false>(target, target.channels[0], i, j));
    }
}

extern "C" __global__ void __launch_bounds__(THREADS, BLOCKS) convert(const Parameters parameters) {
    // For the next THREADS source rows.
    __shared__ Step steps[THREADS];
    __shared__ READER::Row rows[THREADS];
    const bool is_swapped = load_straight_job(parameters) != bool(job.flags & EXCHANGED);
    const Axis &x = job.axes[0], &y = job.axes[1];
    const Part across(parameters, 0, is_swapped), down(parameters, 1, !is_swapped);
    const Table columns(parameters.tables, x);
    const int first_column = start_of_pairs(columns.first(clamp(across.begin, 0, x.count - 1)));
    const int last_column = columns.first(clamp(across.end - 1, 0, x.count - 1)) + columns.taps - 1;
    const READER reader{};
    const READER::Pair pair = pair_at(first_column + 2 * threadIdx.x, last_column);
    const bool has_columns = first_column + 2 * LANES * warp() <= last_column;
    const bool has_content = down.end > 0 && down.begin < y.count && across.end > 0 && across.begin < x.count;

    int index = Table(parameters.tables, y).first(clamp(down.begin, 0, y.count - 1));
    // Outputs before `done` are stored, and those from there to `lowest` are padding or wait in their slots.
    int done = down.begin, lowest = lowest_at(index);
    const int end = has_content ? min(down.end, y.count) : lowest;
    float4 sums[LIVE][2] = {};
#pragma unroll 1
    for (int step = 0;; step = (step + BATCH) % THREADS, index += BATCH) {
        const bool is_over = lowest >= end;
        if (step == 0 && !is_over) {
            __syncthreads();
            steps[threadIdx.x] = step_at(Table(parameters.tables, y), index + threadIdx.x);
            rows[threadIdx.x] = row_at(index + threadIdx.x);
            __syncthreads();
        }
        const int next = is_over ? down.end : steps[step + BATCH - 1].lowest;
        if (is_over || next - done > SLOTS) {
            const int ready = is_over ? down.end : lowest;
            __syncthreads();
#pragma unroll 1
            for (; done < ready; done = min(done + SLOTS, ready)) put_slots(parameters, {done, ready}, first_column, is_swapped);
            if (is_over) return;
            __syncthreads();
        }
        auto add = [&](int n, const float4(&pixels)[2]) {
            const Step own = steps[step + n];
#pragma unroll
            for (int k = 0; k < 2 * LIVE; k++) sums[k / 2][k % 2] = add_unless_idle(sums[k / 2][k % 2], own.weights[k / 2], pixels[k % 2]);
            // It runs at most once, but as an `if` it would cost its moves at every step.
#pragma unroll 1
            for (; lowest != own.lowest; lowest++) {
#pragma unroll
                for (int side = 0; side < 2; side++) {
                    const float4 p = sums[0][side];
                    slots[lowest & (SLOTS - 1)][2 * threadIdx.x + side] = {p.x, p.y, p.z, READER::ALPHA ? p.w : 0.0f};
                    sums[0][side] = sums[1][side], sums[1][side] = {};
                }
            }
        };
        if (has_columns) take(reader, pair, rows + step, add);
        lowest = next;
    }
}
