#version 450
// Draws sprites as one-bit glyphs, in the colour and the orientation that their vertices give.
layout(location = 0) flat in uvec2 sprite;  // glyph, orientation
layout(location = 1) noperspective in vec3 ink;
layout(location = 0) out vec4 colour;
layout(set = 0, binding = 1) uniform buf1 { uvec4 glyphs; };

void main() {
  ivec2 dot = ivec2(gl_FragCoord.xy) >> 1 & 3;
  switch (sprite.y) {
    case 3u: dot = dot.yx;
    case 2u: dot.y = 3 - dot.y;
    case 1u: dot.x = 3 - dot.x;
  }
  if (bitfieldExtract(glyphs[sprite.x >> 1], int(sprite.x & 1u) * 16 + dot.y * 4 + dot.x, 1) == 0u) discard;
  colour = vec4(ink, 1.0);
}
