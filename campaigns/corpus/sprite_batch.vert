#version 450
// Unpacks a sprite for each cell of a grid from its vertex index, and collapses those that are hidden.
layout(location = 0) in vec2 position;
layout(location = 0) flat out uvec2 sprite;
layout(location = 1) noperspective out vec3 ink;
layout(set = 0, binding = 0) uniform buf0 { uvec4 batch[4]; };

void main() {
  int cell = gl_VertexIndex / 6;
  uint record = batch[cell / 4][cell % 4];
  sprite = uvec2(record & 7u, record >> 3 & 3u);
  ink = unpackUnorm4x8(record).yzw;
  if (position.y > 0.0) {
    ink = max(ink, 0.25 * position.yyy);
  }
  bool isHidden = (record & 0xe0u) == 0u;
  gl_Position = isHidden ? vec4(0.0, 0.0, 0.0, 1.0) : vec4(position, 0.0, 1.0);
}
