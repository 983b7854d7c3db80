// The description of one launch. ../job.rs has the same structs, and explains their fields.
#pragma once

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;
typedef long long i64;

#define INLINE __device__ __forceinline__

enum Sample { U8, U16, F16, BF16, F32, U32, I32, WORD8, WORD10, PACKED, I8, I16 };
enum Packing { LOW_FIRST, MIPI, GIGE };
enum Flag { ARRAY = 1, TRANSPOSED = 2, YUV = 4, MIX = 8, CLAMP = 16, BOUNDED = 32, EXCHANGED = 64, BAYER = 128, UNFUSED = 256 };
enum ReaderKind { ANY, BYTES, WORDS, NV12, YUV8, TEXTURE, VIDEO, FLOAT };
enum class Family : u32 { Point, Linear, Table };
enum Curve { NO_CURVE, TO_SRGB, TO_LINEAR, TO_PQ, TO_HLG, LAST_CURVE = 7, WEIGHED = 8, ROLLED = 16, FIRST_CURVE = 7 << 5 };
enum FirstCurve { FROM_LINEAR = 1 << 5, FROM_SRGB = 2 << 5, FROM_PQ = 3 << 5, FROM_HLG = 4 << 5, FROM_DEPTH = 5 << 5 };

struct Channel {
    u64 base;
    int step[2];
};

struct Axis {
    i64 first, step;
    int start, count, origin, direction, length;
    u32 table, kernel;
    int chroma_scale, chroma_offset, chroma_mask, chroma_low, chroma_high;
};

struct Job {
    Channel channels[4];
    Axis axes[2];
    float matrix[3][4];
    float alpha[2];
    u8 shifts[4];
    u8 sample, flags, curve, reader;
    float correction[3][4];
};

struct TargetAxis {
    int origin, direction, length, shift, skew, spare, is_cosited;
};

struct Target {
    Channel channels[4];
    float matrix[3][4];
    float pad[4];
    TargetAxis axes[2];
    i64 item_step;
    float alpha[2];
    u8 shifts[4];
    u32 keep;
    float max;
    u32 sample, count, flags;
};

struct Parameters {
    Target target;
    u32 job[sizeof(Job) / 4];
    i64 source_step;
    u64 jobs, tables;
    int part_height, part_width;
    Family family;
    u32 slices;
    i64 moves[32][2];
};

static_assert(sizeof(Job) == 304 && sizeof(Target) == 224, "job.rs has other sizes");

// The block's own job, wherever it came from.
__shared__ __align__(16) Job job;

// Addresses come from the job, so the compiler cannot tell that they are global; and NVRTC 11.8
// never finishes when told so with __cvta_global_to_generic. Being volatile keeps a thread's
// loads ahead of its stores, which an edit in place needs.
#define GLOBAL(TYPE) \
    INLINE u32 load_##TYPE(u64 address) { \
        u32 value; \
        asm volatile("ld.global." #TYPE " %0, [%1];" : "=r"(value) : "l"(address)); \
        return value; \
    } \
    INLINE void store(u64 address, TYPE value) { asm volatile("st.global." #TYPE " [%0], %1;" ::"l"(address), "r"((u32)value)); }
GLOBAL(u8)
GLOBAL(u16)
GLOBAL(u32)

// Fills `job` with that of this source, a word for each thread. Only a reader that `corrects` uses its last
// words. A barrier must follow.
INLINE void load_job(const Parameters& parameters, u32 source, bool corrects) {
    constexpr int WORDS = sizeof(Job) / 4;
    const int word = threadIdx.y * blockDim.x + threadIdx.x;
    if (word < WORDS - (corrects ? 0 : (int)sizeof(Job::correction) / 4)) {
        u32 value = parameters.job[word];
        // Each channel begins with the two words of its base.
        if (word < sizeof(Job::channels) / 4 && word % 4 < 2) {
            const u64 first = parameters.job[word & ~1] | (u64)parameters.job[word | 1] << 32;
            const bool has_moves = !parameters.jobs && !parameters.source_step;
            const i64 move = has_moves ? parameters.moves[source % (sizeof(Parameters::moves) / 16)][word / 4 == 1 || word / 4 == 2] : source * parameters.source_step;
            value = (first + move) >> 32 * (word % 2);
        }
        if (parameters.jobs) value = load_u32(parameters.jobs + 4 * (source * WORDS + word));
        reinterpret_cast<u32*>(&job)[word] = value;
    }
}

INLINE void prefetch(u64 address) { asm volatile("prefetch.global.L2 [%0];" ::"l"(address)); }

INLINE u64 advance(u64 address, int index, int step) {
#ifdef SHORT_OF_REGISTERS
    // This keeps the compiler from holding on to products.
    asm("mad.wide.s32 %0, %1, %2, %0;" : "+l"(address) : "r"(index), "r"(step));
    return address;
#else
    return address + (i64)index * step;
#endif
}

template <class A> INLINE int stored(const A& axis, int index) { return axis.origin + index * axis.direction; }

INLINE int clamp(int value, int low, int high) { return min(max(value, low), high); }

INLINE float4 saturate(float4 p) { return {__saturatef(p.x), __saturatef(p.y), __saturatef(p.z), __saturatef(p.w)}; }

INLINE float dot(const float (&row)[4], float4 p) { return row[0] * p.x + (row[1] * p.y + (row[2] * p.z + row[3])); }

INLINE float4 mix(const float (&m)[3][4], float4 p) { return {dot(m[0], p), dot(m[1], p), dot(m[2], p), p.w}; }

INLINE float4 scale(const float (&m)[3][4], float4 p) {
    return {m[0][0] * p.x + m[0][3], m[1][1] * p.y + m[1][3], m[2][2] * p.z + m[2][3], p.w};
}

INLINE float4 weighted(float weight, float4 p) { return {weight * p.x, weight * p.y, weight * p.z, weight * p.w}; }

INLINE float4 add_weighted(float4 sum, float weight, float4 p) {
    return {sum.x + weight * p.x, sum.y + weight * p.y, sum.z + weight * p.z, sum.w + weight * p.w};
}
