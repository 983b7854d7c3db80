// Where a picture grows, each source pixel serves several outputs. So a block first decodes all that its strip
// needs into shared memory, and then reads that as its source.
#pragma once
#include "general.cuh"
#include "sample.cuh"

// tuned.rs has the same number.
enum { STAGE_PIXELS = 1280 };

__shared__ struct {
    float4 pixels[STAGE_PIXELS];
    // The distance between rows, and where source pixel (0, 0) would be.
    int pitch, origin;
} stage;

struct Staged : Reader<Staged> {
    using Reader::at;
    static constexpr bool FLOATS = READER::FLOATS;

    INLINE static int index(const Axis& axis, int stored) { return (stored - axis.origin) * axis.direction; }
    INLINE static Row row(int j) { return index(job.axes[1], j) * stage.pitch; }
    INLINE int column(int i) const { return stage.origin + index(job.axes[0], i); }
    INLINE Pair pair(int a, int b) const { return {column(a), column(b)}; }

    INLINE void at(Pair pair, Row row, float4& a, float4& b) const { a = stage.pixels[pair.a + row], b = stage.pixels[pair.b + row]; }

    INLINE float4 finish(float4 p) const { return READER::ALPHA ? from_filters(p) : float4{p.x, p.y, p.z, 1.0f}; }
};

// A thread decodes a pair of columns, in as many of the rows as the strip's width leaves to it.
INLINE void fill_stage(const Parameters& parameters, int left, int top) {
    constexpr int IN_FLIGHT = 2;
    const Axis &x = job.axes[0], &y = job.axes[1];
    const int first_column = start_of_pairs(Taps(x, left, true).index), pairs = (Taps(x, left + STRIP_WIDTH - 1, true).index + 1 - first_column) / 2 + 1;
    const int first_row = Taps(y, top, true).index, rows = Taps(y, top + parameters.part_height - 1, true).index + 2 - first_row;
    if (threadIdx.x == 0) stage.pitch = 2 * pairs, stage.origin = -first_row * 2 * pairs - first_column;
    const int sharers = (u32)STRIP_WIDTH / pairs, share = threadIdx.x / pairs, own = threadIdx.x - share * pairs;
    const READER reader{};
    const READER::Pair pair = pair_at(first_column + 2 * own, x.length - 1);
#pragma unroll 1
    for (int row = share; row < rows && share < sharers; row += IN_FLIGHT * sharers) {
        float4 pixels[IN_FLIGHT][2];
#pragma unroll
        for (int n = 0; n < IN_FLIGHT; n++) reader.at(pair, row_at(first_row + min(row + n * sharers, rows - 1)), pixels[n][0], pixels[n][1]);
#pragma unroll
        for (int n = 0; n < 2 * IN_FLIGHT; n++)
            if (row + n / 2 * sharers < rows) stage.pixels[2 * ((row + n / 2 * sharers) * pairs + own) + n % 2] = reader.finish(pixels[n / 2][n % 2]);
    }
    __syncthreads();
    if (!needs_curve()) return;
#pragma unroll 1
    for (int n = threadIdx.x; n < 2 * pairs * rows; n += STRIP_WIDTH) stage.pixels[n] = curved(stage.pixels[n]);
}
