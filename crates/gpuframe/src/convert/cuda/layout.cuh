// Where an output pixel is: in the content or the padding, in the source, and in the target.
#pragma once
#include "job.cuh"
#include "write.cuh"

// tuned.rs and tiles.rs launch with these numbers.
enum { LANES = 32, WARPS = 8, STRIP_WIDTH = 128, MAX_STRIP_HEIGHT = 32, SHORT_STRIP_HEIGHT = 8 };

#if defined(FAMILY_GROW) && !defined(STORE_SURFACE) && !defined(STAGES)
// It loads little, so more threads serve it better than more loads in flight.
enum { ROWS = 2 };
#else
enum { ROWS = 4 };
#endif

#ifdef STORE_SURFACE
#define TO_ARRAY true
#else
#define TO_ARRAY false
#endif

INLINE bool in_content(const Axis& axis, int output) { return (u32)(output - axis.start) < (u32)axis.count; }

// Padding borrows the nearest content's index, so that loads need no branch.
INLINE int content_index(const Axis& axis, int output) { return clamp(output - axis.start, 0, axis.count - 1); }

INLINE i64 position(const Axis& axis, int output) { return axis.first + (u32)content_index(axis, output) * (u64)axis.step; }

// The stored columns of the picture.
INLINE int2 picture_columns() {
    const Axis& x = job.axes[0];
    const int first = min(stored(x, 0), stored(x, x.length - 1));
    return {first, first + x.length};
}

INLINE float4 padding(const Target& target) { return {target.pad[0], target.pad[1], target.pad[2], target.pad[3]}; }

INLINE Place<TO_ARRAY> place_of(const Target& target, int u, int v) {
    return {target, target.channels[0], stored(target.axes[0], u), stored(target.axes[1], v)};
}

// One axis's taps, laid out as ../taps.rs says.
struct Table {
    u64 address;
    int count, taps;

    INLINE Table(u64 tables, const Axis& axis) : address(tables + 4ull * axis.table), count(axis.count), taps(word(0)) {}

    INLINE u32 word(int index) const { return __ldg(reinterpret_cast<const u32*>(address) + index); }
    INLINE int first(int index) const { return word(1 + index); }
    INLINE const float* weights(int index, int tap) const { return reinterpret_cast<const float*>(address) + (1 + (tap + 1) * count + index); }
    INLINE float weight(int index, int tap) const { return __ldg(weights(index, tap)); }

    // For any tap, with no branch.
    INLINE float weight_or_0(int index, int tap) const {
        const float loaded = weight(index, min((u32)tap, taps - 1));
        return (u32)tap < (u32)taps ? loaded : 0.0f;
    }
};

// A stored index. The nearest filter has a table only where Pillow's rounding decides between two pixels.
INLINE int nearest(const Parameters& parameters, const Axis& axis, int output) {
    if (parameters.family == Family::Point) return stored(axis, position(axis, output) >> 32);
    return stored(axis, Table(parameters.tables, axis).first(content_index(axis, output)));
}
