// Narrow filters into YUV.
#pragma once
#include "sample.cuh"

// One axis of a chroma block: its own pixels, and the four that its sample takes a quarter of each.
struct Block {
    int begin, end, taps[4];

    INLINE Block(const TargetAxis& axis, int index) {
        const int start = (index << axis.shift) - axis.skew, even = start + (axis.direction < 0);
        begin = max(start, 0), end = min(start + (1 << axis.shift), axis.length);
        for (int k = 0; k < 4; k++) taps[k] = clamp(axis.is_cosited ? even + (k + 1) / 2 - 1 : start + k / 2 * axis.shift, 0, axis.length - 1);
    }

    INLINE bool owns(int at) const { return at >= begin && at < end; }
    INLINE float weight(int at) const { return 0.25f * small((at == taps[0]) + (at == taps[1]) + (at == taps[2]) + (at == taps[3])); }
};

// A thread makes one chroma block.
INLINE void run(const Parameters& parameters) {
    const Target& target = parameters.target;
    const TargetAxis &x = target.axes[0], &y = target.axes[1];
    const Block across(x, blockIdx.x * LANES + threadIdx.x), down(y, blockIdx.y * WARPS + threadIdx.y);
    if (across.begin >= across.end || down.begin >= down.end) return;
    float4 sum = {};
#pragma unroll 1
    for (int u = across.taps[0]; u <= across.taps[3]; u++) {
        Sampler<READER> sampler(u);
#pragma unroll 1
        for (int v = down.taps[0]; v <= down.taps[3]; v++) {
            float4 p = in_content(job.axes[0], u) && in_content(job.axes[1], v) ? sampler.at(sampler.line(v)) : padding(target);
            p = mix(target.matrix, target.flags & CLAMP ? saturate(p) : p);
            sum = add_weighted(sum, across.weight(u) * down.weight(v), p);
            if (!across.owns(u) || !down.owns(v)) continue;
            int i = stored(x, u), j = stored(y, v);
            put_yuv_sample(target, 0, i, j, p.x);
            if (i + 1 == x.spare || j + 1 == y.spare) put_yuv_sample(target, 0, i + (i + 1 == x.spare), j + (j + 1 == y.spare), p.x);
        }
    }
    int i = stored(x, across.begin) >> x.shift, j = stored(y, down.begin) >> y.shift;
    put_yuv_sample(target, 1, i, j, sum.y);
    put_yuv_sample(target, 2, i, j, sum.z);
}
