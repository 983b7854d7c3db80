// Stores: RGBA from 0 to 1 into the target's memory or surfaces.
#pragma once
#include "job.cuh"

INLINE void write_surface(u64 s, int x, int y, u8 v) { asm volatile("sust.b.2d.b8.trap [%0, {%1, %2}], {%3};" ::"l"(s), "r"(x), "r"(y), "h"((u16)v)); }
INLINE void write_surface(u64 s, int x, int y, u16 v) { asm volatile("sust.b.2d.b16.trap [%0, {%1, %2}], {%3};" ::"l"(s), "r"(x), "r"(y), "h"(v)); }
INLINE void write_surface(u64 s, int x, int y, u32 v) { asm volatile("sust.b.2d.b32.trap [%0, {%1, %2}], {%3};" ::"l"(s), "r"(x), "r"(y), "r"(v)); }

// A pixel's place, from its stored indices; `down` moves it one output row on.
template <bool IN_ARRAY> struct Place;

template <> struct Place<false> {
    enum { IS_SURFACE = false };
    i64 offset;

    INLINE Place(const Target& target, const Channel& channel, int i, int j)
        : offset(advance(advance(blockIdx.z * target.item_step, i, channel.step[0]), j, channel.step[1])) {}

    INLINE void down(const Target& target) { offset = advance(offset, target.axes[1].direction, target.channels[0].step[1]); }

    template <class T> INLINE void put(const Channel& channel, T value) const { store(channel.base + offset, value); }
    INLINE u32 word(const Channel& channel) const { return load_u32(channel.base + offset); }

    // As those, `rows` output rows further on.
    INLINE u64 below(const Target& target, const Channel& channel, int rows) const {
        return advance(channel.base + offset, rows, target.axes[1].direction * target.channels[0].step[1]);
    }
    template <class T> INLINE void put_below(const Target& target, const Channel& channel, int rows, T value) const { store(below(target, channel, rows), value); }
    INLINE u32 word_below(const Target& target, const Channel& channel, int rows) const { return load_u32(below(target, channel, rows)); }
};

// A place in memory whose next is any number of bytes on.
struct Stepping : Place<false> {
    int step;

    INLINE void down(const Target&) { offset += step; }
};

template <> struct Place<true> {
    enum { IS_SURFACE = true };
    int x, y;

    INLINE Place(const Target& target, const Channel&, int i, int j) : x(target.flags & TRANSPOSED ? j : i), y(target.flags & TRANSPOSED ? i : j) {}

    INLINE void down(const Target& target) {
        x += target.flags & TRANSPOSED ? target.axes[1].direction : 0;
        y += target.flags & TRANSPOSED ? 0 : target.axes[1].direction;
    }

    INLINE int byte(const Channel& channel) const { return x * channel.step[0] + (channel.step[1] & 0xff); }

    template <class T> INLINE void put(const Channel& channel, T value) const { write_surface(channel.base, byte(channel), y, value); }
    INLINE u32 word(const Channel& channel) const {
        u32 value;
        asm volatile("suld.b.2d.b32.trap {%0}, [%1, {%2, %3}];" : "=r"(value) : "l"(channel.base), "r"(byte(channel)), "r"(y));
        return value;
    }

    INLINE Place below(const Target& target, int rows) const {
        Place place = *this;
        place.x += rows * (target.flags & TRANSPOSED ? target.axes[1].direction : 0);
        place.y += rows * (target.flags & TRANSPOSED ? 0 : target.axes[1].direction);
        return place;
    }
    template <class T> INLINE void put_below(const Target& target, const Channel& channel, int rows, T value) const { below(target, rows).put(channel, value); }
    INLINE u32 word_below(const Target& target, const Channel& channel, int rows) const { return below(target, rows).word(channel); }
};

// Clamps, and rounds to even by adding 2^23. The code is in the low bits.
INLINE u32 round_code(float value, float max) { return __float_as_uint(fminf(fmaxf(value, 0.0f), max) + 8388608.0f); }

INLINE u16 half_bits(float value) {
    u16 bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
    return bits;
}

INLINE u16 bfloat_bits(float value) {
    const u32 bits = __float_as_uint(value);
    return value != value ? 0x7FC0 : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
}

// A pixel that is one word. `old` gives the word that it replaces, and is asked only if part of that is kept.
template <class F> INLINE u32 word_of(const Target& target, float4 p, F old) {
    auto bits = [&](int c, float value, float max) { return (round_code(value, max) & 1023) << target.shifts[c]; };
    const u32 colours = bits(0, p.x, target.max) | bits(1, p.y, target.max) | bits(2, p.z, target.max);
    return colours | (target.keep ? old() & target.keep : bits(3, p.w * target.alpha[0] + target.alpha[1], target.sample == WORD8 ? 255.0f : 3.0f));
}

template <int SAMPLE, class P> INLINE void put_sample(const Target& target, const P& place, int c, float value) {
    const Channel& channel = target.channels[c];
    if (SAMPLE == U8) place.put(channel, (u8)round_code(value, target.max));
    if (SAMPLE == U16) place.put(channel, (u16)(round_code(value, target.max) << target.shifts[0]));
    if (SAMPLE == F32) place.put(channel, __float_as_uint(value));
    if (SAMPLE == F16) place.put(channel, half_bits(value));
    if (SAMPLE == BF16) place.put(channel, bfloat_bits(value));
}

// Stores the first `rows` of these pixels from `place` down, and leaves it after them. Channels of RGB share their steps.
template <int SAMPLE, class P, int N> INLINE void put_column_as(const Target& target, P& place, int rows, const float4 (&codes)[N]) {
    auto alpha = [&](float4 p) { return p.w * target.alpha[0] + target.alpha[1]; };
    if (SAMPLE != WORD8 && rows >= N && target.count == 3) {
        // What models take, with no test between its stores.
        for (float4 p : codes) {
            put_sample<SAMPLE>(target, place, 0, p.x);
            put_sample<SAMPLE>(target, place, 1, p.y);
            put_sample<SAMPLE>(target, place, 2, p.z);
            place.down(target);
        }
        return;
    }
    // A surface is slow to answer, so all of its loads come before the first store.
    u32 kept[N] = {};
    if (P::IS_SURFACE && SAMPLE == WORD8 && target.keep) {
        P ahead = place;
#pragma unroll
        for (int row = 0; row < N; row++, ahead.down(target))
            if (row < rows) kept[row] = ahead.word(target.channels[0]);
    }
#pragma unroll
    for (int row = 0; row < N; row++, place.down(target)) {
        if (row >= rows) break;
        float4 p = codes[row];
        if (SAMPLE == WORD8) {
            auto old = [&] { return P::IS_SURFACE ? kept[row] : place.word(target.channels[0]); };
            place.put(target.channels[0], word_of(target, p, old));
            continue;
        }
        put_sample<SAMPLE>(target, place, 0, p.x);
        if (target.count == 1) continue;
        put_sample<SAMPLE>(target, place, 1, p.y);
        if (target.count > 2) put_sample<SAMPLE>(target, place, 2, p.z);
        if (target.count == 4) put_sample<SAMPLE>(target, place, 3, alpha(p));
    }
}

// As `mix`, but each sum is rounded before its bias is added, so that padding can come out as exactly 0.
INLINE float4 mix_unfused(const float (&m)[3][4], float4 p) {
    auto row = [&](int r) { return __fadd_rn(m[r][0] * p.x + m[r][1] * p.y + m[r][2] * p.z, m[r][3]); };
    return {row(0), row(1), row(2), p.w};
}

template <int N> INLINE void to_codes(const Target& target, float4 (&pixels)[N]) {
    if (target.flags & MIX) {
        for (float4& p : pixels) p = mix_unfused(target.matrix, p);
    } else if (target.flags & UNFUSED) {
        auto row = [&](int r, float value) { return __fmul_rn(target.matrix[r][r], value) + target.matrix[r][3]; };
        for (float4& p : pixels) p = {row(0, p.x), row(1, p.y), row(2, p.z), p.w};
    } else {
        for (float4& p : pixels) p = scale(target.matrix, p);
    }
}

template <class P, int N> INLINE void put_column(const Target& target, P& place, int rows, float4 (&pixels)[N]) {
    to_codes(target, pixels);
    switch (target.sample) {
        case F32: return put_column_as<F32>(target, place, rows, pixels);
        case F16: return put_column_as<F16>(target, place, rows, pixels);
        case U8: return put_column_as<U8>(target, place, rows, pixels);
        case U16: return put_column_as<U16>(target, place, rows, pixels);
        case BF16: return put_column_as<BF16>(target, place, rows, pixels);
        default: return put_column_as<WORD8>(target, place, rows, pixels);
    }
}
