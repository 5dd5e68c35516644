#version 450
// The nearest box to each pixel, by a search of a bounding hierarchy that visits the nearer child first.
// Stored as: spirv1.0 optimised
layout(location = 0) out vec4 colour;
layout(set = 0, binding = 0) uniform buf0 { ivec4 boxes[15]; };

int gapTo(int node, ivec2 point) {
  ivec2 gap = max(max(boxes[node].xy - point, point - boxes[node].zw), 0);
  return gap.x * gap.x + gap.y * gap.y;
}

void main() {
  ivec2 point = ivec2(gl_FragCoord.xy);
  ivec2 stack[4];
  int depth = 0, node = 0, best = 200, found = 0;
  uint visits = 0u;
  while (true) {
    visits++;
    if (node >= 7) {
      best = gapTo(node, point);
      found = node;
      if (best == 0) break;
    } else {
      ivec2 near = ivec2(2 * node + 1, gapTo(2 * node + 1, point));
      ivec2 far = ivec2(2 * node + 2, gapTo(2 * node + 2, point));
      if (far.y < near.y) {
        ivec2 held = near;
        near = far;
        far = held;
      }
      if (far.y < best) stack[depth++] = far;
      if (near.y < best) {
        node = near.x;
        continue;
      }
    }
    while (depth > 0 && stack[depth - 1].y >= best) depth--;
    if (depth == 0) break;
    node = stack[--depth].x;
  }
  colour = vec4(found * 17, best, visits * 16u, 255) / 255.0;
}
