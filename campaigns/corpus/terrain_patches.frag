#version 450
// Colours terrain by its interpolated height, with a biome that is flat across each triangle.
layout(location = 0) in float height;
layout(location = 1) flat in uint biome;
layout(location = 0) out vec4 colour;
layout(set = 0, binding = 1) uniform buf1 { vec3 tints[4]; };

void main() {
  vec3 tint = tints[biome & 3u];
  int stripe = int(gl_FragCoord.y) + int(biome >> 2);
  if (biome > 7u && stripe % 3 == 0) {
    tint = tint.gbr;
  }
  colour = vec4(tint * (0.25 + 0.75 * height), 1.0);
}
