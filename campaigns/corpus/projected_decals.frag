#version 450
// Layers of decals that are projected onto a wall, each with its own way of blending.
// Stored as: spirv1.0 optimised
layout(location = 0) out vec4 colour;
layout(set = 0, binding = 0) uniform buf0 { ivec4 decals[3]; };  // corner, size, blend
layout(set = 0, binding = 1) uniform sampler2D atlas;

vec3 blend(int mode, vec3 under, vec3 over) {
  switch (mode) {
    case 0: return under * over;
    case 1: return max(under, over.gbr);
    default: return mix(under, over, 0.75);
  }
}

void main() {
  ivec2 pixel = ivec2(gl_FragCoord.xy);
  vec3 wall = textureOffset(atlas, (vec2(pixel * 3) + 0.5) / 256.0, ivec2(5, -3)).bgr;
  for (int i = 0; i < 3; i++) {
    ivec2 within = pixel - decals[i].xy;
    vec3 decal = textureProj(atlas, vec3(vec2(within * 11 + 64 * i) + 0.5, 256.0)).rgb;
    if (all(lessThan(uvec2(within), uvec2(decals[i].z)))) {
      wall = blend(decals[i].w, wall, decal);
    }
  }
  colour = vec4(wall, 1.0);
}
