#version 450
// Contour lines of a height field, as wide as its derivatives say. Demoted pixels go on helping their neighbours.
// Stored as: spirv1.6
#extension GL_EXT_demote_to_helper_invocation : require
layout(location = 0) out vec4 colour;
layout(set = 0, binding = 0) uniform buf0 { ivec4 hills[3]; };  // centre, radius, steepness

int heightAt(ivec2 pixel) {
  int height = 0;
  for (int i = 0; i < 3; i++) {
    ivec2 offset = pixel - hills[i].xy;
    int inside = hills[i].z * hills[i].z - offset.x * offset.x - offset.y * offset.y;
    if (inside > 0) {
      height += inside * hills[i].w;
    }
  }
  return height;
}

void main() {
  int height = heightAt(ivec2(gl_FragCoord.xy));
  if (height == 0) demote;
  vec2 slope = vec2(dFdxFine(float(height)), dFdyFine(float(height)));
  float width = fwidthFine(float(height));
  bool isOnLine = float(uint(height) % 128u) < 0.5 * width;
  float light = clamp(0.5 + dot(slope, vec2(0.0078125, -0.00390625)), 0.0, 1.0);
  colour = isOnLine ? vec4(0.25, 0.125, 0.0, 1.0) : vec4(light * vec3(0.75, 1.0, 0.625), 1.0);
}
