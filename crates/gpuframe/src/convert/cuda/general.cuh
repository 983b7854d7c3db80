// What the kernels that take every reader and every curve share: tiles and stages. They define GENERAL first.
#pragma once
#include "layout.cuh"
#include "read_any.cuh"
#include "read_deep.cuh"

INLINE int lane() { return threadIdx.x % LANES; }
INLINE int warp() { return threadIdx.x / LANES; }

// Whether the curve is still to be applied to what the reader gives.
INLINE bool needs_curve() { return !FINISHES_LAST<READER> && job.curve != NO_CURVE; }

// Where pairs of pixels begin, if they are to cover the job's x from `start`. Centre-sited chroma lies round an
// odd stored column and the next, and a pair must share theirs.
INLINE int start_of_pairs(int start) {
    const Axis& x = job.axes[0];
    const bool must_be_odd = job.flags & YUV && x.chroma_offset < 0;
    return start - (must_be_odd & (stored(x, start) ^ (x.direction > 0)));
}

// The pair from this source index. Past `last`, that column is read again.
INLINE READER::Pair pair_at(int index, int last) {
    auto column = [&](int side) { return stored(job.axes[0], clamp(index + side, 0, last)); };
    return READER().pair(column(0), column(1));
}

INLINE READER::Row row_at(int index) { return READER::row(stored(job.axes[1], min(index, job.axes[1].length - 1))); }

// Pads those of N pixels that are not content. They are outputs `v` onwards of the job's axis `along`, at `u`
// of its other axis.
template <int N> INLINE void pad(const Target& target, float4 (&pixels)[N], int along, int u, int v) {
    const Axis& axis = job.axes[along];
    const int first = v - axis.start, count = in_content(job.axes[1 - along], u) ? axis.count : 0;
    if (first >= 0 && first + N <= count) return;
#pragma unroll
    for (int n = 0; n < N; n++) {
        const bool is_content = (u32)(first + n) < (u32)count;
        const float4 p = pixels[n], other = padding(target);
        pixels[n] = {is_content ? p.x : other.x, is_content ? p.y : other.y, is_content ? p.z : other.z, is_content ? p.w : other.w};
    }
}
