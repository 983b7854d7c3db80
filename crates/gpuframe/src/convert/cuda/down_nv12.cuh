// Wide filters that never overshoot, for NV12 whose y does not grow: along y, and then along x.
//
// Colours are clamped before they are filtered, so every source pixel becomes RGB first, once.
#pragma once
#include "row_scan.cuh"
#include "nv12_run.cuh"

// HELD rows are filtered along x together. tuned.rs launches blocks of PAIR warps.
enum { LIVE = 2, HELD = 2, PAIR = 2, FAR = 4 };

// One lane's run of columns, in any row.
struct RunColumn {
    int i;
    bool is_whole;
    u64 luma = job.channels[0].base, chroma = job.channels[1].base & ~1ull;
    int luma_pitch = job.channels[0].step[1], chroma_pitch = job.channels[1].step[1];
    int to_next = i / 2 + RUN / 2 > job.axes[0].chroma_high ? RUN - 2 : RUN;

    INLINE RunColumn(int i) : i(i), is_whole(i >= picture_columns().x && i + RUN <= picture_columns().y) { luma += i, chroma += i; }

    INLINE void expect(int2 rows) const { prefetch(advance(luma, rows.x, luma_pitch)), prefetch(advance(chroma, rows.y, chroma_pitch)); }

    INLINE Nv12Run load(const Nv12::Row& row) const {
        const u64 y = advance(luma, row.luma, luma_pitch), uv[2] = {advance(chroma, row.chroma.low, chroma_pitch), advance(chroma, row.chroma.high, chroma_pitch)};
        Nv12Run run;
        run.share = row.chroma.share;
        if (is_whole) {
            run.luma = load_pair(y);
            for (int k = 0; k < 2; k++) run.chroma[k] = load_pair(uv[k]), run.next[k] = load_u16(uv[k] + to_next);
            return run;
        }
        // At the picture's edge, the samples beyond it repeat the last.
        const Axis& x = job.axes[0];
        const int2 columns = picture_columns();
        auto byte = [&](int n) { return load_u8(y + (clamp(i + n, columns.x, columns.y - 1) - i)) << n % 4 * 8; };
        run.luma = {byte(0) | byte(1) | byte(2) | byte(3), byte(4) | byte(5) | byte(6) | byte(7)};
        for (int k = 0; k < 2; k++) {
            auto pair = [&](int n) { return load_u16(uv[k] + (2 * clamp(i / 2 + n, x.chroma_low, x.chroma_high) - i)) << n % 2 * 16; };
            run.chroma[k] = {pair(0) | pair(1), pair(2) | pair(3)}, run.next[k] = pair(4);
        }
        return run;
    }
};

// Filters `count` rows of sums along x, and stores them from output row `v` down. The sums are of
// stored columns from `start`.
INLINE void put_rows(const Parameters& parameters, const float (&sums)[HELD][3 * RUN * LANES], int start, int left, int v, int count) {
    const Target& target = parameters.target;
    const Axis& x = job.axes[0];
    const Table across(parameters.tables, x);
#pragma unroll 1
    for (int u = left + threadIdx.x % LANES; u < min(left + parameters.part_width, target.axes[0].length); u += LANES) {
        const int column = content_index(x, u);
        const float* weight = across.weights(column, 0);
        float4 pixels[HELD] = {};
#pragma unroll 3
        for (int tap = 0, at = 3 * (stored(x, across.first(column)) - start); tap < across.taps; tap++, at += 3 * x.direction, weight += (u32)across.count) {
#pragma unroll
            for (int r = 0; r < HELD; r++) pixels[r] = add_weighted(pixels[r], __ldg(weight), {sums[r][at], sums[r][at + 1], sums[r][at + 2], 0.0f});
        }
        for (float4& p : pixels) p = in_content(x, u) ? saturate({p.x, p.y, p.z, 1.0f}) : padding(target);
        auto place = place_of(target, u, v);
        put_column(target, place, count, pixels);
    }
}

// A warp makes a strip, which is narrow enough that one run for each lane covers its source.
INLINE void run(const Parameters& parameters) {
    struct __align__(16) Step {
        // The row after this one, which is loaded while this one is decoded.
        Nv12::Row ahead;
        float weights[LIVE];
        // The luma and chroma rows that are asked of memory meanwhile.
        int2 far;
    };
    __shared__ Step all_steps[PAIR][LANES];
    __shared__ __align__(16) float all_held[PAIR][HELD][3 * RUN * LANES];
    const Axis& x = job.axes[0];
    const int warp = threadIdx.x / LANES, lane = threadIdx.x % LANES, left = (blockIdx.x * PAIR + warp) * parameters.part_width;
    RowScan<LIVE> scan(parameters, left, parameters.part_width);
    if (!scan.goes_on()) return;
    const Table across(parameters.tables, x);
    const int a = stored(x, across.first(content_index(x, left)));
    const int b = stored(x, across.first(content_index(x, left + parameters.part_width - 1)) + across.taps - 1);
    // Lanes that are not needed repeat the last that is.
    const int start = min(a, b) & -RUN;
    const RunColumn column(min(start + lane * RUN, max(a, b) & -RUN));
    const YuvMatrix matrix(job);
    Nv12Run ahead = column.load(Nv12::row(scan.stored_row(scan.row)));
    float4 sums[LIVE][RUN] = {};
    int held = 0;

#pragma unroll 1
    do {
        if (scan.step == 0) {
            __syncwarp();
            all_steps[warp][lane].ahead = Nv12::row(scan.stored_row(scan.row + lane + 1));
            const Nv12::Row far = Nv12::row(scan.stored_row(scan.row + lane + FAR));
            all_steps[warp][lane].far = {far.luma, far.chroma.high};
            scan.weigh(parameters, all_steps[warp][lane].weights);
            __syncwarp();
        }
        const Step step = all_steps[warp][scan.step];
        const Nv12Run run = ahead;
        ahead = column.load(step.ahead);
        column.expect(step.far);
        if (step.weights[0] + step.weights[1] != 0.0f) {
#pragma unroll
            for (int n = 0; n < RUN; n++) {
                const float4 p = run.rgb(job, matrix, n);
                for (int k = 0; k < LIVE; k++) sums[k][n] = add_weighted(sums[k][n], step.weights[k], p);
            }
        }
        scan.next([&](bool is_own) {
            const float4(&p)[RUN] = sums[0];
            float4* out = reinterpret_cast<float4*>(all_held[warp][held] + 3 * RUN * lane);
#pragma unroll
            for (int n = 0; n < RUN; n += 4) {
                *out++ = {p[n].x, p[n].y, p[n].z, p[n + 1].x};
                *out++ = {p[n + 1].y, p[n + 1].z, p[n + 2].x, p[n + 2].y};
                *out++ = {p[n + 2].z, p[n + 3].x, p[n + 3].y, p[n + 3].z};
            }
            for (int n = 0; n < RUN; n++) sums[0][n] = sums[1][n], sums[1][n] = {};
            held += is_own;
            if (held < HELD && scan.lowest + 1 < scan.end) return;
            __syncwarp();
            put_rows(parameters, all_held[warp], start, left, job.axes[1].start + scan.lowest + 1 - held, held);
            __syncwarp();
            held = 0;
        });
    } while (scan.goes_on());
}
