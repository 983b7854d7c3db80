// Wide filters for any source, along x and then along y.
#pragma once
#include "layout.cuh"
#include "read.cuh"

// A block makes a tile. It filters source rows along x into shared memory, a tile's height of
// them at a time, and adds each batch into its outputs along y; so any width of filter fits.
INLINE void run(const Parameters& parameters) {
    constexpr int TILE = WARPS * ROWS;
    __shared__ float4 lines[TILE][LANES];
    const Axis &x = job.axes[0], &y = job.axes[1];
    const Table across(parameters.tables, x), down(parameters.tables, y);
    const READER reader{};
    const bool bounded = job.flags & BOUNDED, exchanged = job.flags & EXCHANGED;
    static_assert(TILE == LANES, "an exchanged job's tile must cover the same pixels");
    const int u = (exchanged ? blockIdx.y : blockIdx.x) * LANES + threadIdx.x;
    const int top = (exchanged ? blockIdx.x : blockIdx.y) * TILE, own = threadIdx.y * ROWS, v = top + own;
    const int column = content_index(x, u), first_column = across.first(column);
    const bool any_rows = top < y.start + y.count && top + TILE > y.start;
    const int end = any_rows ? down.first(content_index(y, top + TILE - 1)) + down.taps : 0;

    float4 pixels[ROWS] = {};
    for (int base = down.first(content_index(y, top)); base < end; base += TILE) {
        if (base + own < end && in_content(x, u)) {
            float4 sums[ROWS] = {};
            READER::Row rows[ROWS];
            for (int r = 0; r < ROWS; r++) rows[r] = reader.row(stored(y, min(base + own + r, end - 1)));
#pragma unroll 1
            for (int tap = 0; tap < across.taps; tap++) {
                float weight = across.weight(column, tap);
                if (READER::FLOATS && weight == 0.0f) continue;
                auto at = reader.column(stored(x, first_column + tap));
#pragma unroll
                for (int r = 0; r < ROWS; r++) sums[r] = add_weighted(sums[r], weight, reader.at(at, rows[r]));
            }
#pragma unroll
            for (int r = 0; r < ROWS; r++) {
                float4 p = FINISHES_LAST<READER> ? sums[r] : reader.finish(sums[r]);
                lines[own + r][threadIdx.x] = bounded ? saturate(p) : p;
            }
        }
        __syncthreads();
#pragma unroll
        for (int r = 0; r < ROWS; r++) {
            if (!in_content(x, u) || !in_content(y, v + r)) continue;
            int row = v + r - y.start, first = down.first(row);
#pragma unroll 2
            for (int k = max(first, base); k < min(first + down.taps, base + TILE); k++) {
                float weight = down.weight(row, k - first);
                if (!READER::FLOATS || weight != 0.0f) pixels[r] = add_weighted(pixels[r], weight, lines[k - base][threadIdx.x]);
            }
        }
        __syncthreads();
    }

    const Target& target = parameters.target;
#pragma unroll
    for (int r = 0; r < ROWS; r++) {
        if (bounded) pixels[r] = saturate(pixels[r]);
        if (FINISHES_LAST<READER>) pixels[r] = reader.finish(pixels[r]);
        if (job.alpha[0] == 0.0f) pixels[r].w = 1.0f;
        if (!in_content(x, u) || !in_content(y, v + r)) pixels[r] = padding(target);
    }
    // The whole block shares the flag, and no thread has left, so all reach this barrier.
    if (exchanged) {
#pragma unroll
        for (int r = 0; r < ROWS; r++) lines[own + r][threadIdx.x] = pixels[r];
        __syncthreads();
#pragma unroll
        for (int r = 0; r < ROWS; r++) pixels[r] = lines[threadIdx.x][own + r];
    }
    const int target_u = blockIdx.x * LANES + threadIdx.x, target_v = blockIdx.y * TILE + own;
    if (target_u >= target.axes[0].length) return;
    auto place = place_of(target, target_u, target_v);
    put_column(target, place, target.axes[1].length - target_v, pixels);
}
