#version 450
// Raises a grid by octaves of hashed noise, and nudges its inner vertices by whole pixels.
layout(location = 0) in vec2 position;
layout(location = 0) out float height;
layout(location = 1) flat out uint biome;
layout(set = 0, binding = 0) uniform buf0 { ivec2 noise; };  // seed, octaves

uint hash(ivec2 cell) {
  uint h = uint(cell.x * 374761 + cell.y * 668265 + noise.x);
  h = (h ^ h >> 13) * 1274126177u;
  return h ^ h >> 16;
}

void main() {
  ivec2 cell = ivec2(position * 2.0 + 2.0);
  uint level = 0u;
  for (int octave = 0; octave < noise.y; octave++) {
    level += (hash(cell >> octave) & 127u) >> (noise.y - 1 - octave);
  }
  height = float(level) / 256.0;
  biome = level < 60u ? 0u : hash(cell.yx) % 12u;
  vec2 nudge = vec2(0.0);
  if (all(lessThan(abs(position), vec2(1.0)))) {
    nudge = vec2(ivec2(level & 3u, level >> 2 & 3u) - 1) / 16.0;
  }
  gl_Position = vec4(position + nudge, 0.5, 1.0);
}
