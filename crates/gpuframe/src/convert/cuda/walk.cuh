// What a block of a scan does: which pixels it walks along, and how it weighs them along each axis.
#pragma once
#include "layout.cuh"
#include "line.cuh"

// scans.rs has the same numbers. ROOM is for the weights along y.
enum { THREADS = 192, LIVE = 4, ROOM = 288 };
// The pixels that are planned at once.
enum { PLANNED = 128, STEPS = PLANNED / STEP };
// As in ../taps.rs.
enum { CUBIC = 5 };

// Outputs count from the content's first. A walk always goes the way that pixels are stored, so where x runs
// backwards, its outputs and its pixels count from the other end.
__shared__ struct {
    // Each planned pixel's weight in the LIVE outputs that are being summed.
    float4 weights[PLANNED];
    // A word for each STEP pixels. Bit n is set if pixel n completes an output. The bits above those hold the lowest
    // output that is not complete after the step.
    u32 steps[STEPS];
    // The block's outputs along x and y, and the pixels of a row that it weighs.
    int2 columns, rows, pixels;
    // The source rows that its threads take.
    int2 sources;
    // Which slice those are, where several blocks share the same outputs.
    int slice;
    // 1 if the job's x is the target's y.
    int is_swapped;
    // Output rows are made two at a time. Those two read the sums of `2 * pairs` threads, starting at their entry in
    // `first_threads`. Each of `row_weights` is for two threads: its x and y for the upper row, its z and w for the lower.
    int pairs;
    u8 first_threads[THREADS / 2];
    float4 row_weights[ROOM];
} walk;

INLINE int mirrored(int index, int length) { return job.axes[0].direction > 0 ? index : length - 1 - index; }
INLINE int2 mirrored(int2 range, int length) { return job.axes[0].direction > 0 ? range : int2{length - range.y, length - range.x}; }

// The block's outputs along x that are content. A walk is over once it has ended them all.
INLINE int first_output() { return max(walk.columns.x, 0); }
INLINE int end_of_outputs() { return max(walk.sources.y > walk.sources.x ? min(walk.columns.y, job.axes[0].count) : 0, first_output()); }

// The lowest output that a pixel may weigh on. Half of those have their centres at or before its own.
INLINE int lowest_at(u32 pixel) {
    const u32 from = job.axes[0].length, to = job.axes[0].count;
    const int lowest = ((2 * pixel + 1) * to + from) / (2 * from) - (job.axes[0].kernel == CUBIC ? 2 : 1);
    return max(lowest, first_output());
}

// A block's outputs along one of the job's axes.
INLINE int2 part_along(const Parameters& parameters, const Axis& axis, bool is_y, int block) {
    const int length = is_y ? parameters.part_height : parameters.part_width;
    return {block * length - axis.start, min((block + 1) * length, is_y ? parameters.target.axes[1].length : parameters.target.axes[0].length) - axis.start};
}

// The source pixels that these outputs weigh, which are none if all are padding.
INLINE int2 sources_of(const Table& table, int2 outputs) {
    const int first = table.first(clamp(outputs.x, 0, table.count - 1)), last = table.first(clamp(outputs.y - 1, 0, table.count - 1));
    return {first, outputs.y > 0 && outputs.x < table.count ? last + table.taps : first};
}

INLINE void plan_columns(const Parameters& parameters, bool is_y) {
    const Axis& x = job.axes[0];
    const u32 own = is_y ? blockIdx.y : blockIdx.x, block = own / parameters.slices, slice = own - block * parameters.slices;
    const int2 columns = part_along(parameters, x, is_y, block), all = mirrored(sources_of(Table(parameters.tables, x), columns), x.length);
    auto edge = [&](u32 slice) { return all.x + (int)((all.y - all.x) * slice / parameters.slices); };
    walk.columns = mirrored(columns, x.count), walk.pixels = {edge(slice), edge(slice + 1)}, walk.slice = slice;
}

// Plans all but the pixels. A barrier must follow.
INLINE void plan_walk(const Parameters& parameters, bool is_swapped) {
    const Table table(parameters.tables, job.axes[1]);
    const int2 rows = part_along(parameters, job.axes[1], !is_swapped, is_swapped ? blockIdx.x : blockIdx.y), sources = sources_of(table, rows);
    // The upper row of the first two that has content, which may itself be padding.
    const int top = max(rows.x, -(rows.x & 1)), bottom = min(rows.y, table.count), twos = max(bottom - top + 1, 0) / 2;
    const int threads = (sources.y - sources.x + 1) & ~1, pairs = min(table.taps + job.axes[1].length / table.count + 3, threads) / 2;
    if (threadIdx.x == THREADS - 1) plan_columns(parameters, is_swapped), walk.rows = rows, walk.sources = sources, walk.pairs = pairs, walk.is_swapped = is_swapped;
#pragma unroll 1
    for (int n = threadIdx.x; n < twos * pairs; n += THREADS) {
        const int two = (u32)n / pairs, pair = n - two * pairs, upper = top + 2 * two;
        const int rows[2] = {max(upper, 0), min(upper + 1, bottom - 1)}, firsts[2] = {table.first(rows[0]), table.first(rows[1])};
        const int thread = min((firsts[0] - sources.x) & ~1, threads - 2 * pairs);
        auto weight = [&](int row, int side) { return table.weight_or_0(rows[row], sources.x + thread + 2 * pair + side - firsts[row]); };
        walk.row_weights[n] = {weight(0, 0), weight(0, 1), weight(1, 0), weight(1, 1)};
        if (pair == 0) walk.first_threads[two] = thread;
    }
}

// Plans the next pixels from `first`, with their weights multiplied by `gain`. From the last that has any weight, each
// ends an output.
INLINE void plan_pixels(const Parameters& parameters, int first, float gain) {
    if (threadIdx.x >= PLANNED) return;
    const Axis& x = job.axes[0];
    const Table table(parameters.tables, x);
    const int pixel = first + threadIdx.x, own = clamp(pixel, walk.pixels.x, walk.pixels.y - 1), lowest = lowest_at(own);
    auto weight = [&](int n) {
        const int output = mirrored(min(lowest + n, x.count - 1), x.count), tap = mirrored(own, x.length) - table.first(output);
        return (pixel == own && lowest + n < x.count ? gain : 0.0f) * table.weight_or_0(output, tap);
    };
    walk.weights[threadIdx.x] = {weight(0), weight(1), weight(2), weight(3)};
    const u32 ends = __ballot_sync(~0u, pixel >= walk.pixels.y - 1 || (pixel == own && lowest_at(own + 1) != lowest));
    const u32 lane = threadIdx.x % LANES, after = lowest + max(pixel - own, 0) + (ends >> lane & 1);
    if (lane % STEP == STEP - 1) walk.steps[threadIdx.x / STEP] = after << STEP | (ends >> (lane - lane % STEP) & 255);
}
