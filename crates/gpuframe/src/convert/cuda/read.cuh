// Readers: each loads the block's source in its own way.
//
// `column` and `row` do the work that many pixels share, from stored indices. `at` gives a pixel
// that may be filtered, and `finish` takes a filtered one to RGBA from 0 to 1.
#pragma once
#include "job.cuh"

// Integer to float without the conversion unit, which is eight times slower than an add.
INLINE float field(u32 word, u32 selector) { return __uint_as_float(__byte_perm(word, 0x4B000000, selector)) - 8388608.0f; }
INLINE float small(u32 value) { return __uint_as_float(value | 0x4B000000) - 8388608.0f; }

// Quicker still: a byte in bits 16 to 23 is a float already, though 2^133 times too small. That is
// past a float's range, so a factor makes up for it in two steps.
INLINE float tiny(u32 word, int byte) { return __uint_as_float(__byte_perm(word, 0, 0x4044 + 0x100 * byte)); }
constexpr float TINY_LOW = 0x1p100f, TINY_HIGH = 0x1p33f;

INLINE float4 fetch(u64 texture, int x, int y) {
    float4 t;
    asm("tex.2d.v4.f32.s32 {%0, %1, %2, %3}, [%4, {%5, %6}];"
        : "=f"(t.x), "=f"(t.y), "=f"(t.z), "=f"(t.w) : "l"(texture), "r"(x), "r"(y));
    return t;
}

INLINE float component(float4 t, int index) { return index & 2 ? (index & 1 ? t.w : t.z) : (index & 1 ? t.y : t.x); }

INLINE int log2_sample_bytes() { return job.sample == U8 ? 0 : job.sample >= F32 ? 2 : 1; }

INLINE bool reads_ids() { return job.sample == U32 || job.sample == I32 || job.sample >= I8; }

INLINE float4 to_unit(float4 p) {
    p = scale(job.matrix, p);
    p.w = job.alpha[0] == 0.0f ? 1.0f : p.w * job.alpha[0] + job.alpha[1];
    return p;
}

// The two chroma samples round a stored index, and the second's share in quarters.
struct Chroma {
    int low, high, share;

    INLINE static int quarters(const Axis& a, int index) {
        return clamp((index * a.chroma_scale + a.chroma_offset) & a.chroma_mask, 4 * a.chroma_low, 4 * a.chroma_high);
    }

    INLINE static Chroma of(const Axis& axis, int index) {
        int q = quarters(axis, index);
        return {q >> 2, (q + 3) >> 2, q & 3};
    }
};

// What most readers share: a pair of columns is two columns.
template <class Self> struct Reader {
    // Whether values can be infinite, so that a weight of 0 must not multiply them.
    static constexpr bool FLOATS = false;
    // Whether the fourth value of a pixel can mean anything.
    static constexpr bool ALPHA = true;

    using Row = int;
    INLINE static Row row(int j) { return j; }

    struct Pair {
        int a, b;
    };
    INLINE Pair pair(int a, int b) const { return {a, b}; }

    INLINE void at(Pair pair, Row row, float4& a, float4& b) const {
        const Self& self = static_cast<const Self&>(*this);
        a = self.at(self.column(pair.a), row);
        b = self.at(self.column(pair.b), row);
    }

    INLINE float4 finish(float4 p) const { return to_unit(p); }
};

struct Bytes : Reader<Bytes> {
    using Reader::at;
    static constexpr bool ALPHA = false;

    INLINE i64 column(int i) const { return (i64)i * job.channels[0].step[0]; }

    INLINE float4 at(i64 column, int j) const {
        auto load = [&](int c) { return small(load_u8(advance(job.channels[c].base + column, j, job.channels[0].step[1]))); };
        return {load(0), load(1), load(2), 0.0f};
    }
};

struct Words : Reader<Words> {
    using Reader::at;

    INLINE u64 column(int i) const { return advance(job.channels[0].base, i, job.channels[0].step[0]); }

    INLINE float4 at(u64 column, int j) const {
        u32 word = load_u32(advance(column, j, job.channels[0].step[1]));
#ifdef GENERAL
        // These kernels read words of 10 bits too.
        auto code = [&](int c) { return small(word >> job.shifts[c] & (job.sample == WORD8 ? 255 : 1023)); };
#else
        auto code = [&](int c) { return field(word, 0x7440 + (job.shifts[c] >> 3)); };
#endif
        return {code(0), code(1), code(2), code(3)};
    }
};

// No load branches on the sample's type, so that all of a thread's are in flight together.
struct Floats : Reader<Floats> {
    using Reader::at;
    static constexpr bool FLOATS = true;

    INLINE i64 column(int i) const { return (i64)i * job.channels[0].step[0]; }

    INLINE float4 at(i64 column, int j) const {
        const i64 offset = advance(column, j, job.channels[0].step[1]);
        auto load = [&](int c) { return decode(load_sample(job.channels[c].base + offset)); };
        return {load(0), load(1), load(2), 0.0f};
    }

    INLINE static u32 load_sample(u64 address) {
        u32 bits;
        asm volatile("{ .reg .pred wide; setp.eq.u32 wide, %2, %3; @wide ld.global.u32 %0, [%1]; @!wide ld.global.u16 %0, [%1]; }"
                     : "=r"(bits) : "l"(address), "r"((u32)job.sample), "r"((u32)F32));
        return bits;
    }

    INLINE static float decode(u32 bits) {
        float half;
        asm("cvt.f32.f16 %0, %1;" : "=f"(half) : "h"((u16)bits));
        return job.sample == F16 ? half : __uint_as_float(bits << (job.sample == BF16 ? 16 : 0));
    }
};

struct Texture : Reader<Texture> {
    using Reader::at;
    static constexpr bool FLOATS = true;

    INLINE int column(int i) const { return i; }

    INLINE float4 at(int i, int j) const {
        bool transposed = job.flags & TRANSPOSED;
        return fetch(job.channels[0].base, transposed ? j : i, transposed ? i : j);
    }

    INLINE static float4 order(float4 t) {
        auto pick = [&](int c) { return component(t, (job.channels[c].step[1] & 0xff) >> log2_sample_bytes()); };
        return {pick(0), pick(1), pick(2), t.w};
    }

    INLINE float4 finish(float4 t) const { return to_unit(order(t)); }
};

// YUV on its way to YUV keeps the colours that RGB lacks. A tile's kernel must ask whether that is its job, and
// `write_420.cuh` is given no other YUV.
#ifdef STORE_YUV420
enum { STAYS_YUV = true };
#else
enum { STAYS_YUV = false };
#endif

INLINE float in_gamut(float value) {
    if (STAYS_YUV) return value;
#ifdef STORE_TILE
    if (!(job.flags & CLAMP)) return value;
#endif
    return __saturatef(value);
}

INLINE float4 in_gamut(float4 p) { return {in_gamut(p.x), in_gamut(p.y), in_gamut(p.z), 0.0f}; }

// From YUV to RGB. No standard matrix has U in red or V in blue.
struct YuvMatrix {
    float m[3][4];

    // For samples that `real` makes up for.
    template <class F> INLINE YuvMatrix(const Job& job, F real) {
        for (int r = 0; r < 3; r++)
            for (int c = 0; c < 4; c++) m[r][c] = c == 3 ? job.matrix[r][c] : real(job.matrix[r][c]);
    }

    // For tiny bytes.
    INLINE YuvMatrix(const Job& job) : YuvMatrix(job, [](float factor) { return factor * TINY_LOW * TINY_HIGH; }) {}

    // For samples that lack these factors.
    INLINE YuvMatrix(const Job& job, float luma, float chroma) {
        for (int r = 0; r < 3; r++)
            for (int c = 0; c < 4; c++) m[r][c] = job.matrix[r][c] * (c == 0 ? luma : c == 3 ? 1.0f : chroma);
    }

    INLINE float4 rgb(float y, float u, float v) const {
        return in_gamut({m[0][0] * y + (m[0][2] * v + m[0][3]), dot(m[1], {y, u, v, 0.0f}), m[2][0] * y + (m[2][1] * u + m[2][3]), 0.0f});
    }

    // `y` is tiny, and `uv` has U and V in its two halves, in 256ths.
    INLINE float4 rgb(float y, u32 uv) const {
        const float u = __uint_as_float(__byte_perm(uv, 0, 0x4104)), v = __uint_as_float(__byte_perm(uv, 0, 0x4324));
        return STAYS_YUV ? float4{y, u, v, 0.0f} : rgb(y, u, v);
    }
};

// What the readers of YUV share. `Self` says where a column is, and loads from it.
template <class Self, class Place> struct YuvReader {
    static constexpr bool FLOATS = false, ALPHA = false;

    struct __align__(16) Row {
        int luma;
        Chroma chroma;
    };
    INLINE static Row row(int j) { return {j, Chroma::of(job.axes[1], j)}; }

    struct Column {
        Place luma, low, high;
        int share;
    };
    INLINE Column column(int i) const {
        Chroma c = Chroma::of(job.axes[0], i);
        return {self().luma_column(i), self().chroma_column(c.low), self().chroma_column(c.high), c.share};
    }

    INLINE float4 at(const Column& column, const Row& row) const {
        return self().rgb(column.luma, row.luma, self().chroma(column.low, row.chroma), self().chroma(column.high, row.chroma), column.share);
    }

    // Neighbouring pixels lie between the same two chroma columns.
    struct Pair {
        Place luma[2], low, high;
        int share[2];
    };
    INLINE Pair pair(int a, int b) const {
        int qa = Chroma::quarters(job.axes[0], a), qb = Chroma::quarters(job.axes[0], b);
        int low = min(qa, qb) >> 2, high = (max(qa, qb) + 3) >> 2;
        return {{self().luma_column(a), self().luma_column(b)}, self().chroma_column(low), self().chroma_column(high), {qa - 4 * low, qb - 4 * low}};
    }

    INLINE void at(const Pair& pair, const Row& row, float4& a, float4& b) const {
        auto low = self().chroma(pair.low, row.chroma), high = self().chroma(pair.high, row.chroma);
        a = self().rgb(pair.luma[0], row.luma, low, high, pair.share[0]);
        b = self().rgb(pair.luma[1], row.luma, low, high, pair.share[1]);
    }

    INLINE float4 finish(float4 p) const { return {p.x, p.y, p.z, 1.0f}; }

  private:
    INLINE const Self& self() const { return static_cast<const Self&>(*this); }
};

// Bytes in memory. U and V are interpolated together, in the two halves of a word, and where they
// are PAIRED, loaded together.
template <bool PAIRED> struct YuvBytes : YuvReader<YuvBytes<PAIRED>, u64> {
    YuvMatrix matrix{job};
    u32 spread = job.channels[1].base & 1 ? 0x4041 : 0x4140;
    i64 to_v = job.channels[2].base - job.channels[1].base;

    INLINE u64 luma_column(int i) const { return advance(job.channels[0].base, i, job.channels[0].step[0]); }
    INLINE u64 chroma_column(int i) const { return advance(job.channels[1].base & ~(u64)PAIRED, i, job.channels[1].step[0]); }

    // Starts the samples of a column, or of a pair's first, on their way from memory.
    template <class Column, class Row> INLINE void expect(const Column& column, const Row& row) const {
        prefetch(advance(first(column.luma), row.luma, job.channels[0].step[1]));
        for (int k = 0; k < 2; k++) {
            const u64 address = advance(column.low, k ? row.chroma.high : row.chroma.low, job.channels[1].step[1]);
            prefetch(address);
            if (!PAIRED) prefetch(address + to_v);
        }
    }
    INLINE static u64 first(u64 column) { return column; }
    INLINE static u64 first(const u64 (&columns)[2]) { return columns[0]; }

    INLINE u32 chroma(u64 column, const Chroma& rows) const {
        auto load = [&](int j) {
            u64 address = advance(column, j, job.channels[1].step[1]);
            return PAIRED ? __byte_perm(load_u16(address), 0, spread) : load_u8(address) + 0x10000 * load_u8(address + to_v);
        };
        return load(rows.low) * (4 - rows.share) + load(rows.high) * rows.share;
    }

    INLINE float4 rgb(u64 luma, int j, u32 low, u32 high, int share) const {
        float y = __uint_as_float(load_u8(advance(luma, j, job.channels[0].step[1])) << 16);
        return matrix.rgb(y, low * (64 - 16 * share) + high * (16 * share));
    }

    // With no clamp the matrix can follow the filter, and is then applied to fewer pixels.
    INLINE float4 finish(float4 p) const {
        if (STAYS_YUV) p = matrix.rgb(p.x, p.y, p.z);
        return {p.x, p.y, p.z, 1.0f};
    }
};

using Nv12 = YuvBytes<true>;
using Yuv = YuvBytes<false>;

// An array of luma, and one of chroma pairs.
struct Video : YuvReader<Video, int> {
    // For the chroma in the order that it is stored.
    float m[3][4];

    INLINE Video() {
        bool v_first = job.channels[1].step[1] & 0xff;
        for (int r = 0; r < 3; r++)
            for (int c = 0; c < 4; c++) m[r][c] = job.matrix[r][v_first && (c == 1 || c == 2) ? 3 - c : c];
    }

    INLINE int luma_column(int i) const { return i; }
    INLINE int chroma_column(int i) const { return i; }

    INLINE static float2 between(float2 a, float2 b, int quarters) {
        float share = 0.25f * small(quarters);
        return {a.x + share * (b.x - a.x), a.y + share * (b.y - a.y)};
    }

    INLINE float2 chroma(int i, const Chroma& rows) const {
        float4 low = fetch(job.channels[1].base, i, rows.low), high = fetch(job.channels[1].base, i, rows.high);
        return between({low.x, low.y}, {high.x, high.y}, rows.share);
    }

    INLINE float4 rgb(int i, int j, float2 low, float2 high, int share) const {
        float2 uv = between(low, high, share);
        return in_gamut(mix(m, {fetch(job.channels[0].base, i, j).x, uv.x, uv.y, 0.0f}));
    }
};
