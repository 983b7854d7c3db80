// Stores a strip as YUV 4:2:0 in memory.
//
// A thread averages chroma down its own column, and takes that of the next columns from its neighbours. So a
// warp's first lane makes a column that it does not store, and its last is idle.
#pragma once
#include "layout.cuh"

// tuned.rs has the same number.
enum { WARP_WIDTH = LANES - 2 };

// The thread's output column, which may be outside the target.
INLINE int column_420(const Parameters& parameters) {
    return blockIdx.x * parameters.part_width + threadIdx.x / LANES * WARP_WIDTH + threadIdx.x % LANES - 1;
}

struct Place420 {
    Place<false> luma, chroma;
    bool has_luma, has_chroma;

    INLINE Place420(const Target& target, int u, int v)
        : luma(place_of(target, u, v)),
          chroma(target, target.channels[1], stored(target.axes[0], u) >> 1, stored(target.axes[1], v) >> 1),
          has_luma(threadIdx.x % LANES - 1 < WARP_WIDTH && u < target.axes[0].length),
          has_chroma(has_luma && u % 2 == 0) {}
};

// Every lane of the warp must call it. `rows` is even.
INLINE void put_column(const Target& target, Place420& place, int rows, float4 (&pixels)[ROWS]) {
    if (target.flags & CLAMP) {
        for (float4& p : pixels) p = saturate(p);
    }
    for (float4& p : pixels) p = mix(target.matrix, p);
    const float left = target.axes[0].is_cosited ? 0.125f : 0.0f, right = 0.25f - left;
    auto mean = [&](float own) { return 0.25f * own + (left * __shfl_up_sync(~0u, own, 1) + right * __shfl_down_sync(~0u, own, 1)); };
    auto put = [&](const Place<false>& at, int c, float value, bool is_stored) {
        const u32 code = round_code(value, target.max);
        if (is_stored && target.sample == U8) at.put(target.channels[c], (u8)code);
        if (is_stored && target.sample != U8) at.put(target.channels[c], (u16)(code << target.shifts[0]));
    };
#pragma unroll
    for (int row = 0; row < ROWS; row += 2) {
        const float4 upper = pixels[row], lower = pixels[row + 1];
        const float blue = mean(upper.y + lower.y), red = mean(upper.z + lower.z);
        put(place.luma, 0, upper.x, place.has_luma && row < rows), place.luma.down(target);
        put(place.luma, 0, lower.x, place.has_luma && row < rows), place.luma.down(target);
        put(place.chroma, 1, blue, place.has_chroma && row < rows);
        put(place.chroma, 2, red, place.has_chroma && row < rows);
        place.chroma.offset = advance(place.chroma.offset, target.axes[1].direction, target.channels[1].step[1]);
    }
}
