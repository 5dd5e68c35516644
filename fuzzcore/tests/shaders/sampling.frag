#version 450
// Images and samplers, derivatives, decorated results, and ways to end an invocation.
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_EXT_demote_to_helper_invocation : require
layout(binding = 0) uniform Settings { float zero; float one; vec2 size; int layer; mat3 tint; };
layout(binding = 1) uniform texture2D layers[4];
layout(binding = 2) uniform sampler nearest;
layout(binding = 3) uniform sampler2DShadow shadow;
layout(binding = 4) uniform sampler2D plain;
layout(location = 0) in vec2 coordinate;
layout(location = 1) flat in int index;
layout(location = 2) in vec4 unused;
layout(location = 0) out vec4 colour;

vec4 blur(sampler2D source, vec2 at) {
    if (at.x > size.x) return textureLod(source, at, 1.0);
    return textureOffset(source, at, ivec2(1, -1)) + textureGather(source, at, 2);
}

void cut(float alpha) {
    if (alpha < 0.125) discard;
}

void main() {
    mediump vec2 at = interpolateAtOffset(coordinate, vec2(0.25)) * one;
    vec4 sum = texture(sampler2D(layers[nonuniformEXT(index)], nearest), at);
    for (int tap = 0; tap < layer; tap++) sum += blur(plain, at + fwidth(at) * float(tap));
    sum += textureGatherOffsets(plain, at, ivec2[4](ivec2(0), ivec2(1), ivec2(2), ivec2(0, 1)));
    precise vec3 lit = tint * sum.rgb + outerProduct(sum.rgb, sum.gba)[1] * dot(sum.rg, at);
    mediump float shade = texture(shadow, vec3(at, zero)) * dFdx(sum.a);
    float whole;
    int exponent;
    float part = modf(shade, whole) + frexp(lit.x, exponent);
    cut(sum.a);
    if (all(lessThan(lit, vec3(whole)))) demote;
    colour = vec4(transpose(tint * tint * part) * lit, exponent > 0 ? shade : whole) + texelFetch(plain, ivec2(index), 0);
}
