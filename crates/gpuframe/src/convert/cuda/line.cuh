// A thread's own row of a plane, loaded sixteen bytes at a time and taken STEP pixels at a time.
#pragma once
#include "read.cuh"

// scans.rs has the same number.
enum { STEP = 8 };

// As __ldg. On a GPU that can, ../../device/cuda/launch.rs has this form of the load bring the bytes round it into the L2 cache.
INLINE uint4 load_ahead(u64 address) {
    uint4 v;
    asm volatile("ld.global.nc.v4.b32 {%0, %1, %2, %3}, [%4];" : "=r"(v.x), "=r"(v.y), "=r"(v.z), "=r"(v.w) : "l"(address));
    return v;
}

template <bool AHEAD> INLINE uint4 load_sixteen(u64 address) { return AHEAD ? load_ahead(address) : __ldg(reinterpret_cast<const uint4*>(address)); }

// Whether `load_skewed` would read only the bytes from `from` to `to`, which count from its address.
INLINE bool has_margins(u64 address, int count, int from, int to) {
    const int skew = address & 15;
    return from <= -skew && to >= 4 * count + (-skew & 15);
}

// COUNT words from any address, by aligned loads.
template <int COUNT, bool AHEAD> INLINE void load_skewed(u32* words, u64 address) {
    const int skew = address & 15;
    u32 all[COUNT + 4];
#pragma unroll
    for (int k = 0; k <= COUNT; k += 4) {
        const uint4 four = load_sixteen<AHEAD>(address - skew + (k < COUNT || skew ? 4 * k : 0));
        all[k] = four.x, all[k + 1] = four.y, all[k + 2] = four.z, all[k + 3] = four.w;
    }
#pragma unroll
    for (int k = 0; k < COUNT + 2; k++) all[k] = skew & 8 ? all[k + 2] : all[k];
#pragma unroll
    for (int k = 0; k < COUNT + 1; k++) all[k] = skew & 4 ? all[k + 1] : all[k];
#pragma unroll
    for (int k = 0; k < COUNT; k++) words[k] = __funnelshift_r(all[k], all[k + 1], 8 * skew);
}

// Sixteen bytes from any address. Only those from `from` to `to` may be read, and the others come as 0.
__device__ __noinline__ uint4 load_anyhow(u64 address, int from, int to) {
    u32 words[4] = {};
    if (has_margins(address, 4, from, to)) {
        load_skewed<4, false>(words, address);
    } else if (to > 0 && from < 16) {
#pragma unroll
        for (int n = 0; n < 16; n++)
            if (n >= from && n < to) words[n / 4] |= __ldg(reinterpret_cast<const u8*>(address) + n) << n % 4 * 8;
    }
    return {words[0], words[1], words[2], words[3]};
}

// The widest load that divides this many words, in bytes.
constexpr int alignment_of(int words) { return words % 4 == 0 ? 16 : words % 2 == 0 ? 8 : 4; }

// Loads COUNT words from `byte` of a row, whose `valid` bytes may be read. If they are WHOLE, they are all valid
// and aligned.
template <bool WHOLE, int COUNT, bool AHEAD = false> INLINE void load_words(u32* words, u64 row, int byte, int2 valid) {
    constexpr int EACH = WHOLE ? alignment_of(COUNT) / 4 : 4;
    const u64 address = row + (u32)byte;
    // So many calls would each wait for memory in turn.
    if constexpr (!WHOLE && COUNT >= 8) {
        if (has_margins(address, COUNT, valid.x - byte, valid.y - byte)) return load_skewed<COUNT, AHEAD>(words, address);
    }
#pragma unroll
    for (int k = 0; k < COUNT; k += EACH) {
        uint4 four = {};
        if (!WHOLE) {
            four = load_anyhow(address + 4 * k, valid.x - byte - 4 * k, valid.y - byte - 4 * k);
        } else if (EACH == 4) {
            four = load_sixteen<AHEAD>(address + 4 * k);
        } else if (EACH == 2) {
            const uint2 two = __ldg(reinterpret_cast<const uint2*>(address) + k / 2);
            four = {two.x, two.y};
        } else {
            four = {__ldg(reinterpret_cast<const u32*>(address) + k)};
        }
        const u32 loaded[4] = {four.x, four.y, four.z, four.w};
        for (int n = 0; n < EACH && k + n < COUNT; n++) words[k + n] = loaded[n];
    }
}

// Samples of SIZE bytes, COUNT to a step, for runs of PIXELS.
template <int SIZE, int COUNT, int PIXELS> struct Line {
    static constexpr int LENGTH = PIXELS, STEP_WORDS = SIZE * COUNT / 4, WORDS = STEP_WORDS * LENGTH / STEP;
    u32 words[WORDS];

    // Bytes are taken as tiny, and this makes up for that.
    INLINE static float real(float value) { return SIZE == 1 ? value * TINY_LOW * TINY_HIGH : value; }

    INLINE static bool is_aligned(u64 row) { return row % alignment_of(WORDS) == 0; }

    // From stored column `i`. The row has these `columns`.
    template <bool WHOLE> INLINE void load(u64 row, int i, int2 columns) {
        auto byte = [](u32 column) { return (int)(column * (SIZE * COUNT) / STEP); };
        // Measured: reading ahead pays only where one row has all of a pixel.
        load_words<WHOLE, WORDS, COUNT >= 3 * STEP>(words, row, byte(i), {byte(columns.x), byte(columns.y)});
    }

    // With a `swap` of 1, each pair of bytes is taken in the other order.
    INLINE float code(int n, int swap = 0) const { return SIZE == 1 ? tiny(words[n / 4], n % 4 ^ swap) : field(words[n / 2], n % 2 ? 0x7432 : 0x7410); }

    INLINE void move_on() {
        for (int k = STEP_WORDS; k < WORDS; k++) words[k - STEP_WORDS] = words[k];
    }

    // A step's samples, which are integers.
    INLINE void take(float (&codes)[COUNT]) {
#pragma unroll
        for (int n = 0; n < COUNT; n++) codes[n] = code(n);
        move_on();
    }

    // As `take`, where they are whatever the job says.
    INLINE void take_any(float (&values)[COUNT]) {
        if (SIZE == 1) return take(values);
        if (SIZE == 4) {
#pragma unroll
            for (int n = 0; n < COUNT; n++) values[n] = __uint_as_float(words[n]);
        } else if (job.sample == F16) {
#pragma unroll
            for (int n = 0; n < COUNT; n++) asm("cvt.f32.f16 %0, %1;" : "=f"(values[n]) : "h"((u16)(words[n / 2] >> n % 2 * 16)));
        } else {
            // A bfloat is the high half of a float, and an integer becomes one as in `small`.
            const float bias = job.sample == U16 ? 8388608.0f : 0.0f;
            const u32 selectors[2] = {job.sample == U16 ? 0x7410u : 0x1044u, job.sample == U16 ? 0x7432u : 0x3244u};
#pragma unroll
            for (int n = 0; n < COUNT; n++) values[n] = __uint_as_float(__byte_perm(words[n / 2], 0x4B000000, selectors[n % 2])) - bias;
        }
        move_on();
    }
};

// Packed samples of 10 or 12 bits, which `load_packed` explains.
struct PackedLine {
    static constexpr int LENGTH = 2 * STEP;
    u32 words[6];

    INLINE static float real(float value) { return value; }
    INLINE static int extra() { return job.shifts[0]; }
    INLINE static bool is_aligned(u64 row) { return row % (extra() == 4 ? 8 : 4) == 0; }

    template <bool WHOLE> INLINE void load(u64 row, int i, int2 columns) {
        auto byte = [](u32 column) { return (int)((column * (8 + extra()) + 7) / 8); };
        // MIPI has a group's low bits in its last byte.
        const int group = extra() == 4 ? 2 : 4, end = job.shifts[1] == MIPI ? (columns.y + group - 1) & -group : columns.y;
        const int2 valid = {byte(columns.x & -group), byte(end)};
        WHOLE && extra() == 2 ? load_words<WHOLE, 5>(words, row, byte(i), valid) : load_words<WHOLE, 6>(words, row, byte(i), valid);
    }

    INLINE void take(float (&codes)[STEP]) {
        const int packing = job.shifts[1];
        if (extra() == 2) return packing == MIPI ? take_as<2, MIPI>(codes) : take_as<2, LOW_FIRST>(codes);
        packing == MIPI ? take_as<4, MIPI>(codes) : packing == GIGE ? take_as<4, GIGE>(codes) : take_as<4, LOW_FIRST>(codes);
    }

  private:
    template <int EXTRA, int PACKING> INLINE void take_as(float (&codes)[STEP]) {
        constexpr int GROUP = 8 / EXTRA;
#pragma unroll
        for (int n = 0; n < STEP; n++) {
            const int k = n % GROUP, start = n / GROUP * (GROUP + 1), own = start + (PACKING == GIGE ? 2 * k : k);
            const int other = start + (PACKING == LOW_FIRST ? k + 1 : PACKING == MIPI ? GROUP : 1);
            auto both = [&](int low, int high) { return __byte_perm(words[low / 4], words[high / 4], low % 4 | (4 + high % 4) << 4); };
            constexpr u32 LOW = (1 << EXTRA) - 1, HIGH = 255 << EXTRA;
            const u32 two = PACKING == LOW_FIRST ? both(own, other) : both(other, own);
            codes[n] = small((two >> k * EXTRA & (PACKING == LOW_FIRST ? LOW | HIGH : LOW)) | (PACKING == LOW_FIRST ? 0 : two >> (8 - EXTRA) & HIGH));
        }
        for (int k = 0; k < 3; k++) words[k] = EXTRA == 4 ? words[k + 3] : __funnelshift_r(words[k + 2], words[k + 3], 16);
    }
};
