// The wide filters, into a tile: along the first axis, which is the job's x before any turn, and then
// along the second.
//
// Each source pixel is decoded once, into the tile. A row of the tile is a *line* along the first axis, and
// a lane filters a line. A warp makes a *group* of ROWS outputs, so its lanes share every weight.
//
//     for each band of 32 lines:
//         for each chunk of 64 pixels along them:   source --> tile --first axis--> sums
//         sums, turned and clamped --> tile --second axis--> pixels
//     pixels --> tile --> target
#pragma once
#include "tile.cuh"

// The rows whose loads a thread has registers for at once.
template <class R> constexpr int IN_FLIGHT = ROWS;
template <> constexpr int IN_FLIGHT<Samples> = 2;
template <> constexpr int IN_FLIGHT<Yuv> = 2;
template <> constexpr int IN_FLIGHT<Any> = 1;

// A warp's group along one axis. The table is laid out as `taps::build_groups` says.
struct __align__(16) Group {
    // The source indices that it weighs, if any, and the first one's weight in each of its outputs.
    int from, to;
    const float4* weights;

    // Adds the lane's line, which holds `count` pixels from source index `base`. Of those that the group weighs,
    // it takes one of `1 << shift` slices.
    INLINE void add(float4 (&sums)[ROWS], int base, int count, int slice = 0, int shift = 0) const {
        const int start = max(from, base), length = min(to, base + count) - start;
        if (length <= 0) return;
        const int own = start + (length * slice >> shift), line = lane() * PITCH - base;
        const int stop = line + start + (length * (slice + 1) >> shift);
        const float4* next = weights + (own - from);
#pragma unroll 4
        for (int at = line + own; at < stop; at++, next++) {
            const float4 four = __ldg(next), p = from_tile(at);
            const float each[ROWS] = {four.x, four.y, four.z, four.w};
#pragma unroll
            for (int n = 0; n < ROWS; n++)
                if (!READER::FLOATS || each[n] != 0.0f) sums[n] = add_weighted(sums[n], each[n], p);
        }
    }
};

// What a block does along one axis.
struct Pass {
    Group groups[WARPS];
    // The source indices that it needs, if any.
    int2 range;
};

// Where a block has fewer groups along its first axis than it has warps, `1 << shift` warps share each.
INLINE int slice_shift(int outputs) { return (outputs <= 4) + (outputs <= 8) + (outputs <= 16); }

// One thread's part of a pass: the group of one warp.
INLINE void plan(Pass& pass, int warp, u64 tables, const Axis& axis, int begin, int end, bool is_first, bool runs_along_rows) {
    const int* words = reinterpret_cast<const int*>(tables) + axis.table;
    const int length = __ldg(words), groups = __ldg(words + 1), skew = (axis.start & (ROWS - 1)) - axis.start;
    const int low = (begin + skew) >> 2, last = min((end - 1 + skew) >> 2, groups - 1);
    const int own = low + (is_first ? warp & ((WARPS >> slice_shift(end - begin)) - 1) : warp);
    auto first = [&](int group) { return __ldg(words + 4 + clamp(group, 0, groups - 1)); };
    const int from = first(own), start = first(low), stop = max(low, 0) <= last ? first(last) + length : 0;
    pass.groups[warp] = {from, own >= 0 && own <= last ? from + length : 0, reinterpret_cast<const float4*>(words) + 1 + (groups + 3) / 4 + own * length};
    if (warp == 0) pass.range = {runs_along_rows ? start_of_pairs(start) : start, stop};
}

// Decodes a chunk of a band into the tile, which other warps may still be reading when it is called.
// Whichever way the lines run, a warp reads along stored rows, and a thread takes a pair of columns in ROWS rows.
INLINE void fill(int2 corner, int2 end, bool is_turned) {
    __shared__ READER::Row rows[TILE_WIDTH];
    __shared__ __align__(16) READER::Pair pairs[LANES];
    if (threadIdx.x < (is_turned ? TILE_WIDTH : TILE_HEIGHT)) rows[threadIdx.x] = row_at(corner.y + threadIdx.x);
    if (warp() == WARPS - 1) pairs[lane()] = pair_at(corner.x + 2 * lane(), job.axes[0].length - 1);
    __syncthreads();
    const int shift = is_turned ? 4 : 5, own = threadIdx.x & ((1 << shift) - 1), row = ROWS * (threadIdx.x >> shift);
    if (corner.x + 2 * own >= end.x || corner.y + row >= end.y) return;
    const READER reader{};
    const READER::Pair pair = pairs[own];
#pragma unroll 1
    for (int top = row; top < row + ROWS; top += IN_FLIGHT<READER>) {
        float4 pixels[IN_FLIGHT<READER>][2];
#pragma unroll
        for (int r = 0; r < IN_FLIGHT<READER>; r++) reader.at(pair, READER::Row(rows[top + r]), pixels[r][0], pixels[r][1]);
        auto put_all = [&](int right, int down) {
#pragma unroll
            for (int n = 0; n < 2 * IN_FLIGHT<READER>; n++) to_tile((2 * own + n % 2) * right + (top + n / 2) * down, pixels[n / 2][n % 2]);
        };
        is_turned ? put_all(PITCH, 1) : put_all(1, PITCH);
    }
    if (!needs_curve()) return;
#pragma unroll 1
    for (int n = 0; n < 2 * ROWS; n++) {
        const int i = 2 * own + n % 2, j = row + n / 2, at = is_turned ? i * PITCH + j : j * PITCH + i;
        to_tile(at, curved(reader.finish(from_tile(at))));
    }
}

// Adds up the slices of each group, and leaves its outputs in the tile as lines along the second axis.
INLINE void turn_sums(float4 (&sums)[ROWS], int shift) {
    const int at = warp() * ROWS * PITCH + lane(), groups = WARPS >> shift;
    if (shift > 0) {
#pragma unroll
        for (int n = 0; n < ROWS; n++) to_tile(at + n * PITCH, sums[n]);
        __syncthreads();
        if (warp() >= groups) return;
#pragma unroll 1
        for (int other = groups; other < WARPS; other += groups) {
#pragma unroll
            for (int n = 0; n < ROWS; n++) sums[n] = add_weighted(sums[n], 1.0f, from_tile(at + (other * ROWS + n) * PITCH));
        }
    }
    if (!FINISHES_LAST<READER> && !needs_curve()) {
        for (float4& p : sums) p = READER().finish(p);
    }
    if (job.flags & BOUNDED) {
        for (float4& p : sums) p = saturate(p);
    }
#pragma unroll
    for (int n = 0; n < ROWS; n++) to_tile(at + n * PITCH, sums[n]);
}

INLINE void run(const Parameters& parameters, bool is_turned) {
    __shared__ Pass passes[2];
    const Target& target = parameters.target;
    const Span x(target.axes[0], blockIdx.x, parameters.part_width), y(target.axes[1], blockIdx.y, parameters.part_height);
    const bool is_exchanged = job.flags & EXCHANGED;
    if (threadIdx.x < 2 * WARPS) {
        const bool is_second = threadIdx.x >= WARPS, axis = is_second != is_turned, is_y = is_second != is_exchanged;
        plan(passes[is_second], threadIdx.x % WARPS, parameters.tables, job.axes[axis], is_y ? y.begin : x.begin, is_y ? y.end : x.end, !is_second, !axis);
    }
    __syncthreads();
    const int2 first = passes[0].range, second = passes[1].range;
    const int shift = slice_shift(is_exchanged ? y.end - y.begin : x.end - x.begin);

    float4 pixels[ROWS] = {};
#pragma unroll 1
    for (int band = second.x; band < second.y && first.y > 0; band += TILE_HEIGHT) {
        float4 sums[ROWS] = {};
#pragma unroll 1
        for (int chunk = first.x; chunk < first.y; chunk += TILE_WIDTH) {
            fill(is_turned ? int2{band, chunk} : int2{chunk, band}, is_turned ? int2{second.y, first.y} : int2{first.y, second.y}, is_turned);
            __syncthreads();
            Group(passes[0].groups[warp()]).add(sums, chunk, TILE_WIDTH, warp() >> (3 - shift), shift);
        }
        __syncthreads();
        turn_sums(sums, shift);
        __syncthreads();
        Group(passes[1].groups[warp()]).add(pixels, band, TILE_HEIGHT);
    }

    if (job.flags & BOUNDED) {
        for (float4& p : pixels) p = saturate(p);
    }
    if (READER::ALPHA && job.curve & WEIGHED) {
        for (float4& p : pixels) p = from_filters(p);
    }
    for (float4& p : pixels) p.w = job.alpha[0] == 0.0f ? 1.0f : p.w;
    const int u = (is_exchanged ? y.begin : x.begin) + lane(), v = (is_exchanged ? x.begin : y.begin) + warp() * ROWS;
    const int across = is_exchanged ? PITCH : 1, down = is_exchanged ? 1 : PITCH;
    pad(target, pixels, !is_turned, u, v);
    __syncthreads();
    put_codes(target, pixels, lane() * across + warp() * ROWS * down, down);
    __syncthreads();
    put_tile<LANES>(target, x, y, target.count);
}
