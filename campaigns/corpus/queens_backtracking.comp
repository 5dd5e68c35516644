#version 450
// Counts the ways to complete a board of queens from two given rows, by backtracking on an explicit stack.
layout(local_size_x = 6, local_size_y = 6) in;
layout(set = 0, binding = 0, std430) buffer Data { uint results[36]; };
layout(set = 0, binding = 1) uniform buf1 { int side; };

struct Row { uint columns; uint rising; uint falling; uint untried; };

Row place(Row row, uint queen) {
  Row next = Row(row.columns | queen, (row.rising | queen) << 1, (row.falling | queen) >> 1, 0u);
  next.untried = ~(next.columns | next.rising | next.falling) & (1u << side) - 1u;
  return next;
}

void main() {
  uvec2 given = uvec2(1u) << gl_LocalInvocationID.xy;
  Row stack[7];
  stack[1] = place(Row(0u, 0u, 0u, 0u), given.x);
  if ((stack[1].untried & given.y) == 0u) {
    results[gl_LocalInvocationIndex] = 0xffffffffu;
    return;
  }
  stack[2] = place(stack[1], given.y);
  uint solutions = 0u, visits = 0u;
  for (int depth = 2; depth >= 2; visits++) {
    if (depth == side) {
      solutions++;
    } else if (stack[depth].untried != 0u) {
      uint queen = stack[depth].untried & -stack[depth].untried;
      stack[depth].untried ^= queen;
      stack[depth + 1] = place(stack[depth], queen);
      depth++;
      continue;
    }
    depth--;
  }
  results[gl_LocalInvocationIndex] = solutions << 16 | visits;
}
