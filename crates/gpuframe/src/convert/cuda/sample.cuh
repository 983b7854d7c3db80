// The point and linear filters. A sampler gives the pixels of one output column, and a `Line` is
// what the pixels of one output row share.
#pragma once
#include "layout.cuh"
#include "read_deep.cuh"

#if defined(FAMILY_POINT)

template <class R> struct Sampler {
    R reader;
    decltype(reader.column(0)) column;

    INLINE Sampler(const Parameters& parameters, int u) : column(reader.column(nearest(parameters, job.axes[0], u))) {}

    using Line = typename R::Row;
    INLINE static Line line(const Parameters& parameters, int v) { return R::row(nearest(parameters, job.axes[1], v)); }

    INLINE void expect(const Line& line) const { reader.expect(column, line); }
    INLINE float4 at(const Line& line) const { return reader.finish(reader.at(column, line)); }
};

#else

// Linear, where y does not shrink.
#ifdef FAMILY_GROW
#define GROWS true
#else
#define GROWS false
#endif

// A source index, it and the next as stored indices, and the next's share.
struct Taps {
    int index, a, b;
    float share;

    // With no share the next is the first again, which saves a load, unless it is `kept` for later.
    INLINE Taps(const Axis& axis, int output, bool kept) {
        i64 at = position(axis, output);
        u32 fraction = (u32)(at >> 32) < (u32)(axis.length - 1) ? (u32)at >> 9 : 0;
        index = max((int)(at >> 32), 0);
        a = stored(axis, index);
        b = fraction || (kept && index < axis.length - 1) ? a + axis.direction : a;
        share = __uint_as_float(fraction | 0x3F800000) - 1.0f;
    }
};

template <class R> struct Sampler {
    R reader;
    Taps x;
    typename R::Pair pair;

    INLINE Sampler(const Parameters&, int u) : x(job.axes[0], u, false), pair(reader.pair(x.a, x.b)) {}

    struct __align__(16) Line {
        typename R::Row a, b;
        float share;
        int index;
    };
    INLINE static Line line(const Parameters&, int v, bool is_kept = GROWS) {
        Taps y(job.axes[1], v, is_kept);
        return {R::row(y.a), R::row(y.b), y.share, y.index};
    }

    INLINE static float4 blend(float4 p, float4 q, float share) {
        if (R::FLOATS) return share == 0.0f ? p : add_weighted(add_weighted({}, 1.0f - share, p), share, q);
        return add_weighted(p, share, {q.x - p.x, q.y - p.y, q.z - p.z, q.w - p.w});
    }

    INLINE float4 along(typename R::Row row) const {
        float4 a, b;
        reader.at(pair, row, a, b);
        return blend(a, b, x.share);
    }

    INLINE void expect(const Line& line) const { reader.expect(pair, line.a), reader.expect(pair, line.b); }
    INLINE float4 at(const Line& line) const { return reader.finish(blend(along(line.a), along(line.b), line.share)); }
};

#endif
