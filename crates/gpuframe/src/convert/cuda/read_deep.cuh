// The readers of deep samples, of grey and of mosaics.
#pragma once
#include "read.cuh"
#include "tone.cuh"

// Floats of any width or 16-bit integers, with any steps. As in `Floats`, no load branches.
struct Samples : Reader<Samples> {
    using Reader::at;
    static constexpr bool FLOATS = true;
    // An integer becomes a float as in `small`.
    u32 shift = job.sample == BF16 ? 16 : 0;
    float bias = job.sample == U16 ? 8388608.0f : 0.0f;

    INLINE i64 column(int i) const { return (i64)i * job.channels[0].step[0]; }

    INLINE float4 at(i64 column, int j) const {
        const i64 offset = advance(column, j, job.channels[0].step[1]);
        auto load = [&](int c, bool is_stored) { return decode(load_sample(job.channels[c].base + offset, is_stored)); };
        return {load(0, true), load(1, true), load(2, true), load(3, job.alpha[0] != 0.0f)};
    }

    INLINE static u32 load_sample(u64 address, bool is_stored) {
        u32 bits = 0;
        asm volatile("{ .reg .pred p; setp.eq.u32 p, %2, 4; @p ld.global.u32 %0, [%1]; setp.eq.u32 p, %2, 2; @p ld.global.u16 %0, [%1]; }"
                     : "+r"(bits) : "l"(address), "r"(!is_stored ? 0 : job.sample == F32 ? 4 : 2));
        return bits;
    }

    INLINE float decode(u32 bits) const {
        float half;
        asm("cvt.f32.f16 %0, %1;" : "=f"(half) : "h"((u16)bits));
        return job.sample == F16 ? half : __uint_as_float(bits << shift | __float_as_uint(bias)) - bias;
    }
};

// Bytes, or the packed samples that `load_packed` explains. A code is its own byte times `weight`, and some
// bits of that byte and another.
struct Gray : Reader<Gray> {
    using Reader::at;
    static constexpr bool ALPHA = false;
    int extra = job.sample == PACKED ? job.shifts[0] : 0, packing = job.sample == PACKED ? job.shifts[1] : MIPI;
    u32 weight = packing == LOW_FIRST ? 0 : 1 << extra, mask = ((packing == LOW_FIRST ? 256 : 1) << extra) - 1;

    struct Column {
        u64 own;
        int to_other, shift;
    };
    INLINE Column column(int i) const {
        if (!extra) return {advance(job.channels[0].base, i, job.channels[0].step[0]), 0, 0};
        const int log2_group = extra == 2 ? 2 : 1, group = 1 << log2_group, k = i & (group - 1), own = packing == GIGE ? 2 * k : k;
        const int other = packing == LOW_FIRST ? k + 1 : packing == MIPI ? group : 1;
        return {job.channels[0].base + (i >> log2_group) * (group + 1) + own, other - own, k * extra + (packing == LOW_FIRST ? 0 : 8)};
    }

    INLINE void expect(const Column& column, int j) const { prefetch(advance(column.own, j, job.channels[0].step[1])); }
    INLINE void expect(Pair pair, int j) const { expect(column(pair.a), j); }

    INLINE float4 at(const Column& column, int j) const {
        const u64 address = advance(column.own, j, job.channels[0].step[1]);
        const u32 own = load_u8(address), other = load_other(address + column.to_other);
        const float code = small(own * weight + ((own + 256 * other) >> column.shift & mask));
        return {code, code, code, 0.0f};
    }

    // With no branch, so that all of a thread's loads are in flight together.
    INLINE u32 load_other(u64 address) const {
        u32 byte = 0;
        asm volatile("{ .reg .pred p; setp.ne.u32 p, %2, 0; @p ld.global.u8 %0, [%1]; }" : "+r"(byte) : "l"(address), "r"(extra));
        return byte;
    }
};

// 16-bit YUV in memory. Chroma is interpolated in integers, and so is in sixteenths.
struct Yuv16 : YuvReader<Yuv16, u64> {
    i64 to_v = job.channels[2].base - job.channels[1].base;
    YuvMatrix matrix{job, 1.0f, 0.0625f};

    INLINE u64 luma_column(int i) const { return advance(job.channels[0].base, i, job.channels[0].step[0]); }
    INLINE u64 chroma_column(int i) const { return advance(job.channels[1].base, i, job.channels[1].step[0]); }

    INLINE static u32 between(u32 low, u32 high, int quarters) { return low * (4 - quarters) + high * quarters; }

    INLINE uint2 chroma(u64 column, const Chroma& rows) const {
        const u64 low = advance(column, rows.low, job.channels[1].step[1]), high = advance(column, rows.high, job.channels[1].step[1]);
        return {between(load_u16(low), load_u16(high), rows.share), between(load_u16(low + to_v), load_u16(high + to_v), rows.share)};
    }

    INLINE float4 rgb(u64 luma, int j, uint2 low, uint2 high, int share) const {
        const float y = small(load_u16(advance(luma, j, job.channels[0].step[1])));
        return matrix.rgb(y, small(between(low.x, high.x, share)), small(between(low.y, high.y, share)));
    }
};

// The same, where it is HDR on its way to SDR.
template <int FIRST> struct Hdr : Yuv16 {
    INLINE float4 at(const Column& column, const Row& row) const { return shown<FIRST>(Yuv16::at(column, row)); }

    INLINE void at(const Pair& pair, const Row& row, float4& a, float4& b) const {
        Yuv16::at(pair, row, a, b);
        a = shown<FIRST>(a), b = shown<FIRST>(b);
    }
};

using Pq = Hdr<FROM_PQ>;
using Hlg = Hdr<FROM_HLG>;

// A mosaic of 8 or 16 bits whose rows run along memory, interpolated as in `load_bayer`.
struct Bayer {
    static constexpr bool FLOATS = false, ALPHA = false;

    INLINE static int inner(const Axis& axis, int index) { return clamp(index, axis.chroma_low + 1, axis.chroma_high - 1); }
    INLINE static bool has_red(const Axis& axis, int index) { return ((index ^ axis.chroma_offset) & 1) == 0; }

    using Row = int;
    INLINE static Row row(int j) { return inner(job.axes[1], j); }

    struct Column {
        u64 address;
        bool has_red;
    };
    INLINE Column column(int i) const {
        i = inner(job.axes[0], i);
        return {advance(job.channels[0].base, i, job.channels[0].step[0]), has_red(job.axes[0], i)};
    }

    INLINE float4 at(const Column& column, Row j) const {
        const Rows rows(column, j);
        return pixel(column, j, rows.load<-1>(), rows.load<0>(), rows.load<1>());
    }

    // Neighbours share two of their three columns. At the picture's edge both are `low`.
    struct Pair {
        Column low;
        bool is_second[2];
    };
    INLINE Pair pair(int a, int b) const {
        a = inner(job.axes[0], a), b = inner(job.axes[0], b);
        return {column(min(a, b)), {a > b, b > a}};
    }

    INLINE void at(const Pair& pair, Row j, float4& a, float4& b) const {
        const Rows rows(pair.low, j);
        const Three left = rows.load<-1>(), own = rows.load<0>(), right = rows.load<1>(), far = rows.load<2>(pair.is_second[0] || pair.is_second[1]);
        const float4 first = pixel(pair.low, j, left, own, right), second = pixel({0, !pair.low.has_red}, j, own, right, far);
        auto either = [&](bool is_second) { return float4{is_second ? second.x : first.x, is_second ? second.y : first.y, is_second ? second.z : first.z, 0.0f}; };
        a = either(pair.is_second[0]), b = either(pair.is_second[1]);
    }

    INLINE float4 finish(float4 p) const { return to_unit(weighted(0.25f, p)); }

  private:
    // A sample, and the sum of those above and below it.
    struct Three {
        u32 middle, ends;
    };

    struct Rows {
        u64 own, above, below;

        INLINE Rows(const Column& column, int j) {
            const int pitch = job.channels[0].step[1];
            own = advance(column.address, j, pitch), above = advance(own, -1, pitch), below = advance(own, 1, pitch);
        }

        // No load branches on the sample's size.
        template <int RIGHT> INLINE Three load(bool is_there = true) const {
            auto one = [&](u64 address) {
                u32 code = 0;
                asm volatile("{ .reg .pred p; setp.eq.u32 p, %2, 2; @p ld.global.u16 %0, [%1+%3]; setp.eq.u32 p, %2, 1; @p ld.global.u8 %0, [%1+%4]; }"
                             : "+r"(code) : "l"(address), "r"(is_there ? job.channels[0].step[0] : 0), "n"(2 * RIGHT), "n"(RIGHT));
                return code;
            };
            return {one(own), one(above) + one(below)};
        }
    };

    // In quarters of a code.
    INLINE static float4 pixel(const Column& column, int j, Three left, Three own, Three right) {
        const bool red_row = has_red(job.axes[1], j), is_green = column.has_red != red_row;
        const u32 across = left.middle + right.middle;
        const u32 of_row = is_green ? 2 * across : 4 * own.middle, other = is_green ? 2 * own.ends : left.ends + right.ends;
        return {small(red_row ? of_row : other), small(is_green ? 4 * own.middle : across + own.ends), small(red_row ? other : of_row), 0.0f};
    }
};
