// Narrow filters into YUV.
#pragma once
#include "sample.cuh"

// A thread makes one chroma block, and averages those of its pixels that are in the target.
INLINE void run(const Parameters& parameters) {
    const Target& target = parameters.target;
    const TargetAxis &x = target.axes[0], &y = target.axes[1];
    int left = (int)((blockIdx.x * LANES + threadIdx.x) << x.shift) - x.skew;
    int top = (int)((blockIdx.y * WARPS + threadIdx.y) << y.shift) - y.skew;
    int right = min(left + (1 << x.shift), x.length), bottom = min(top + (1 << y.shift), y.length);
    left = max(left, 0), top = max(top, 0);
    if (left >= right || top >= bottom) return;
    float4 sum = {};
    float weight = (right - left == 2 ? 0.5f : 1.0f) * (bottom - top == 2 ? 0.5f : 1.0f);
#pragma unroll 1
    for (int u = left; u < right; u++) {
        Sampler<READER> sampler(u);
#pragma unroll 1
        for (int v = top; v < bottom; v++) {
            float4 p = in_content(job.axes[0], u) && in_content(job.axes[1], v) ? sampler.at(sampler.line(v)) : padding(target);
            p = mix(target.matrix, target.flags & CLAMP ? saturate(p) : p);
            sum = add_weighted(sum, weight, p);
            int i = stored(x, u), j = stored(y, v);
            put_yuv_sample(target, 0, i, j, p.x);
            if (i + 1 == x.spare || j + 1 == y.spare) put_yuv_sample(target, 0, i + (i + 1 == x.spare), j + (j + 1 == y.spare), p.x);
        }
    }
    int i = stored(x, left) >> x.shift, j = stored(y, top) >> y.shift;
    put_yuv_sample(target, 1, i, j, sum.y);
    put_yuv_sample(target, 2, i, j, sum.z);
}
