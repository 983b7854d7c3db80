// A block's pixels in shared memory, and storing them as RGB or grey.
#pragma once
#include "general.cuh"

// tiles.rs has the same numbers. With an odd pitch, lanes may run along either axis and share no bank.
enum { THREADS = WARPS * LANES, TILE_WIDTH = 64, TILE_HEIGHT = 32, PITCH = TILE_WIDTH + 1 };
static_assert(TILE_HEIGHT == LANES && TILE_HEIGHT == WARPS * ROWS, "a column of the tile is a warp's, or ROWS pixels of each warp's");

__shared__ float tile[READER::ALPHA ? 4 : 3][TILE_HEIGHT * PITCH];

INLINE float4 from_tile(int at) { return {tile[0][at], tile[1][at], tile[2][at], READER::ALPHA ? tile[3 * READER::ALPHA][at] : 1.0f}; }

INLINE void to_tile(int at, float4 p) {
    tile[0][at] = p.x, tile[1][at] = p.y, tile[2][at] = p.z;
    if (READER::ALPHA) tile[3 * READER::ALPHA][at] = p.w;
}

// The output indices that a block stores along one axis, and that of the tile's first pixel. Co-sited
// chroma needs a margin.
struct Span {
    int origin, begin, end;

    INLINE Span(const TargetAxis& axis, int block, int length) {
        const int start = block * length - axis.skew;
        origin = start - axis.is_cosited, begin = max(start, 0), end = min(start + length, axis.length);
    }
};

template <int N> INLINE void put_codes(const Target& target, float4 (&pixels)[N], int at, int step) {
    if (target.flags & CLAMP) {
        for (float4& p : pixels) p = saturate(p);
    }
    to_codes(target, pixels);
#pragma unroll
    for (int n = 0; n < N; n++) to_tile(at + n * step, pixels[n]);
}

// Stores N pixels of a column of the tile, a channel at a time, which keeps the code short. `rows` counts
// from `at` in the tile, and from `top` in the target.
template <class P, int N> INLINE void put_channels(const Target& target, const P& top, int channels, int at, const int (&rows)[N]) {
    if (target.sample >= WORD8) {
        u32 old[N] = {};
        if (target.keep) {
#pragma unroll
            for (int n = 0; n < N; n++) old[n] = top.word_below(target, target.channels[0], rows[n]);
        }
#pragma unroll
        for (int n = 0; n < N; n++) top.put_below(target, target.channels[0], rows[n], word_of(target, from_tile(at + rows[n] * PITCH), [&] { return old[n]; }));
        return;
    }
#pragma unroll 1
    for (int c = 0; c < channels; c++) {
        float codes[N];
#pragma unroll
        for (int n = 0; n < N; n++) codes[n] = tile[READER::ALPHA ? c : min(c, 2)][at + rows[n] * PITCH];
        if (c == 3) {
            for (float& code : codes) code = (READER::ALPHA ? code : 1.0f) * target.alpha[0] + target.alpha[1];
        }
        const Channel channel = target.channels[c];
        auto put = [&](auto encode) {
#pragma unroll
            for (int n = 0; n < N; n++) top.put_below(target, channel, rows[n], encode(codes[n]));
        };
        if (target.sample == F32) {
            put([](float code) { return __float_as_uint(code); });
        } else if (target.sample == U8) {
            put([&](float code) { return (u8)round_code(code, target.max); });
        } else {
            // The three kinds of 16 bits share their stores.
            if (target.sample == F16) {
                for (float& code : codes) code = __uint_as_float(half_bits(code));
            } else if (target.sample == U16) {
                for (float& code : codes) code = __uint_as_float(round_code(code, target.max) << target.shifts[0]);
            } else {
                for (float& code : codes) code = __uint_as_float(bfloat_bits(code));
            }
            put([](float bits) { return (u16)__float_as_uint(bits); });
        }
    }
}

// Stores the first `channels` of the tile's first WIDTH columns, or their words.
template <int WIDTH> INLINE void put_tile(const Target& target, const Span& x, const Span& y, int channels) {
    constexpr int N = WIDTH * TILE_HEIGHT / THREADS;
    const int u = x.begin + threadIdx.x % WIDTH, v = y.begin + threadIdx.x / WIDTH * N;
    if (u >= x.end || v >= y.end) return;
    // Past the last row, that row is stored again, which saves a test at each store.
    int rows[N];
#pragma unroll
    for (int n = 0; n < N; n++) rows[n] = min(n, y.end - 1 - v);
    const int i = stored(target.axes[0], u), j = stored(target.axes[1], v), at = (v - y.origin) * PITCH + u - x.origin;
    if (target.flags & ARRAY) {
        put_channels(target, Place<true>(target, target.channels[0], i, j), channels, at, rows);
    } else {
        put_channels(target, Place<false>(target, target.channels[0], i, j), channels, at, rows);
    }
}
