// Draws the lent buffer into every sample of an attachment: of type COLOUR, or else of depth.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(binding = 1) readonly buffer Lent { uint words[]; };
#ifdef COLOUR
layout(location = 0) out COLOUR result;
#endif

vec4 load(uint at) {
    if (job.type == U8) return unpackUnorm4x8(words[at]);
    if (job.type == TEN_BITS) return vec4(uvec4(words[at]) >> TEN_SHIFTS & 1023u) / TEN_UNITS;
    if (job.type == U16) return vec4(unpackUnorm2x16(words[at]), unpackUnorm2x16(words[at + 1]));
    if (job.type == F16) return vec4(unpackHalf2x16(words[at]), unpackHalf2x16(words[at + 1]));
    return uintBitsToFloat(uvec4(words[at], words[at + 1], words[at + 2], words[at + 3]));
}

void main() {
    ivec2 at = ivec2(gl_FragCoord.xy);
#ifdef WHOLE
    if (job.type == IDS) {
        uint first = has(GREY) ? at.y * job.pitch + at.x : place(at.x, at.y);
        result = has(GREY) ? COLOUR(words[first], 0, 0, 1) : COLOUR(words[first], words[first + 1], words[first + 2], words[first + 3]);
        return;
    }
#endif
#ifdef COLOUR
    vec4 value = load(place(has(GREY) ? at.x / 4 : at.x, at.y));
    if (has(GREY)) value = vec4(value[at.x % 4], 0, 0, 1);
    if (has(SWAP)) value = value.bgra;
    if (has(SRGB)) {
        vec3 c = value.rgb;
        value.rgb = mix(pow((c + 0.055) / 1.055, vec3(2.4)), c / 12.92, lessThan(c, vec3(0.04045)));
    }
#ifdef WHOLE
    value = round(value * job.unit);
#endif
    result = COLOUR(value);
#else
    uint word = at.y * job.pitch + at.x;
    // A float cannot hold every 24-bit depth, so one that was not changed is not written.
    if (job.original != 0 && words[word] == words[job.original + word]) discard;
    gl_FragDepth = clamp(uintBitsToFloat(words[word]), 0.0, 1.0);
#endif
}
