// Wide loads of RUN neighbouring pixels, from a stored column that is a multiple of RUN.
#pragma once
#include "read.cuh"

// paths.rs has the same number.
enum { RUN = 8 };

// Not __ldg, as an edit in place writes what it has read.
INLINE uint2 load_pair(u64 address) {
    uint2 v;
    asm volatile("ld.global.v2.u32 {%0, %1}, [%2];" : "=r"(v.x), "=r"(v.y) : "l"(address));
    return v;
}

INLINE u64 address_of(u64 base, const Channel& like, int i, int j) { return advance(advance(base, i, like.step[0]), j, like.step[1]); }

struct Nv12Run {
    uint2 luma, chroma[2];
    u32 next[2];
    int share;

    Nv12Run() = default;

    INLINE Nv12Run(const Job& job, int i, int j) {
        luma = load_pair(address_of(job.channels[0].base, job.channels[0], i, j));
        Chroma rows = Chroma::of(job.axes[1], j);
        share = rows.share;
        for (int k = 0; k < 2; k++) {
            u64 address = address_of(job.channels[1].base & ~1ull, job.channels[1], i / 2, k ? rows.high : rows.low);
            chroma[k] = load_pair(address);
            next[k] = load_u16(address + (i / 2 + RUN / 2 > job.axes[0].chroma_high ? RUN - 2 : RUN));
        }
    }

    // Chroma sample n, interpolated along y, in 128ths.
    INLINE u32 half(const Job& job, int n) const {
        u32 spread = (job.channels[1].base & 1 ? 0x4041 : 0x4140) + n % 2 * 0x202;
        auto of = [&](int k) { return __byte_perm(n < 2 ? chroma[k].x : n < 4 ? chroma[k].y : next[k], 0, spread); };
        return of(0) * (128 - 32 * share) + of(1) * (32 * share);
    }

    INLINE float4 rgb(const Job& job, const YuvMatrix& matrix, int n) const {
        u32 own = half(job, n / 2);
        return matrix.rgb(tiny(n < 4 ? luma.x : luma.y, n % 4), own + (n % 2 && job.axes[0].chroma_mask == ~0 ? half(job, n / 2 + 1) : own));
    }
};
