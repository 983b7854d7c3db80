// All that `job.curve` asks for: the curves, the correction, and weighing colours by their alpha.
#pragma once
#include "job.cuh"

// BT.2100's constants, as in format/light.rs.
constexpr float PQ_M1 = 2610.0f / 16384, PQ_M2 = 2523.0f / 32, PQ_C1 = 3424.0f / 4096, PQ_C2 = 2413.0f / 128, PQ_C3 = 2392.0f / 128;
constexpr float HLG_A = 0.17883277f, HLG_B = 0.28466892f, HLG_C = 0.5599107f, HLG_GAMMA = 1.2f;
// As in ../cpu/tone.rs.
constexpr float KNEE = 0.75f, SHOULDER = 1.0f - (1.0f - KNEE) / (1000.0f / 203.0f - KNEE);

// As __powf and __fdividef, which spend more on denormals than on the function itself.
#define APPROXIMATION(NAME) \
    INLINE float NAME(float value) { \
        asm(#NAME ".approx.ftz.f32 %0, %0;" : "+f"(value)); \
        return value; \
    }
APPROXIMATION(lg2)
APPROXIMATION(ex2)
APPROXIMATION(rcp)
INLINE float power(float base, float exponent) { return ex2(exponent * lg2(base)); }
INLINE float quotient(float above, float below) { return above * rcp(below); }

template <class F> INLINE float4 each_colour(float4 p, F change) { return {change(p.x), change(p.y), change(p.z), p.w}; }

INLINE float4 saturate_colours(float4 p) {
    return each_colour(p, [](float v) { return __saturatef(v); });
}

// These take values from 0 to 1.
INLINE float from_srgb(float v) { return v == 1.0f ? v : v < 0.04045f ? v * (1.0f / 12.92f) : power((v + 0.055f) * (1.0f / 1.055f), 2.4f); }
// With this offset, 1 comes out as exactly 1.
INLINE float to_srgb(float v) { return v < 0.0031308f ? 12.92f * v : fmaf(1.055f, power(v, 1.0f / 2.4f), 1.0f - 1.055f); }

// A GPU has few units for logarithms and powers, and the formula takes five. This is a minimax fit to its
// logarithm, which is within 2.1e-5 of the light plus 0.01 nits. The formula is no closer in floats.
INLINE float from_pq(float v) {
    const float t = lg2(v);
    const float of_signal = ((((0.549729586f * v - 1.13188457f) * v + 1.98825264f) * v - 0.203966811f) * v + 5.69821835f) * v - 6.90031958f;
    return ex2(((0.00488478923f * t + 0.137438655f) * t + 2.98564291f) * t + of_signal);
}

INLINE float to_pq(float v) {
    const float root = power(v, PQ_M1);
    return power(quotient(PQ_C1 + PQ_C2 * root, 1.0f + PQ_C3 * root), PQ_M2);
}

INLINE float from_hlg(float v) {
    const float scene = v <= 0.5f ? 4.0f * v * v : __expf((v - HLG_C) * (1.0f / HLG_A)) + HLG_B;
    return power(scene * (1.0f / 12.0f), HLG_GAMMA);
}

INLINE float to_hlg(float v) {
    const float scene = 12.0f * power(v, 1.0f / HLG_GAMMA);
    return scene <= 1.0f ? 0.5f * power(scene, 0.5f) : HLG_A * __logf(scene - HLG_B) + HLG_C;
}

// Bends what is brighter than the knee, and keeps its hue. A negative `shoulder` undoes that.
INLINE float4 roll_off(float4 p, float shoulder) {
    const float brightest = fmaxf(fmaxf(p.x, p.y), p.z), over = brightest - KNEE;
    const float bend = 1.0f + shoulder * (1.0f / (1.0f - KNEE)) * over, gain = over > 0.0f ? quotient(KNEE * bend + over, bend * brightest) : 1.0f;
    return each_colour(p, [&](float v) { return v * gain; });
}

INLINE float4 correct(float4 p) {
    const int first = job.curve & FIRST_CURVE;
    if (first != FROM_LINEAR || job.flags & CLAMP) p = saturate_colours(p);
    if (first == FROM_DEPTH) {
        const float(&m)[4] = job.correction[0];
        return each_colour(p, [&](float v) { return m[2] * __frcp_rn(m[0] * v + m[1]) + m[3]; });
    }
    if (first == FROM_SRGB) p = each_colour(p, from_srgb);
    if (first == FROM_PQ) p = each_colour(p, from_pq);
    if (first == FROM_HLG) p = each_colour(p, from_hlg);
    const bool is_rolled = job.curve & ROLLED;
    if (is_rolled && first == FROM_SRGB) p = roll_off(p, -SHOULDER);
    p = mix(job.correction, p);
    return is_rolled && first != FROM_SRGB ? roll_off(p, SHOULDER) : p;
}

INLINE float4 toned(float4 p) {
    if (job.curve & FIRST_CURVE) p = correct(p);
    if (job.flags & BOUNDED) p = saturate_colours(p);
    switch (job.curve & LAST_CURVE) {
        case TO_SRGB: return each_colour(p, to_srgb);
        case TO_LINEAR: return each_colour(p, from_srgb);
        case TO_PQ: return each_colour(p, to_pq);
        case TO_HLG: return each_colour(p, to_hlg);
        default: return p;
    }
}

INLINE float4 weighed(float4 p) { return {p.x * p.w, p.y * p.w, p.z * p.w, p.w}; }

// What a job with a curve does to each source pixel, once that is RGBA from 0 to 1.
INLINE float4 for_filters(float4 p) {
    if (job.curve != WEIGHED) p = toned(p);
    return job.curve & WEIGHED ? weighed(p) : p;
}

// Most curves take PQ or HLG to SDR. This is `for_filters` for those, with no tests.
template <int FIRST> INLINE float4 shown(float4 p) {
    p = each_colour(saturate_colours(p), FIRST == FROM_PQ ? from_pq : from_hlg);
    return each_colour(saturate_colours(roll_off(mix(job.correction, p), SHOULDER)), to_srgb);
}

// As `for_filters`, but one copy: the driver compiles this on the user's machine.
__device__ __noinline__ float4 curved(float4 p) {
    const int first = job.curve ^ (ROLLED | TO_SRGB);
    return first == FROM_PQ ? shown<FROM_PQ>(p) : first == FROM_HLG ? shown<FROM_HLG>(p) : for_filters(p);
}

// What it does to each filtered pixel.
INLINE float4 from_filters(float4 p) {
    if (!(job.curve & WEIGHED)) return p;
    const float gain = p.w > 0.0f ? __frcp_rn(p.w) : 0.0f;
    p = {p.x * gain, p.y * gain, p.z * gain, p.w};
    return job.flags & BOUNDED ? saturate(p) : p;
}
