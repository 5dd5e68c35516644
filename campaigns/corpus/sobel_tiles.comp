#version 450
// Sobel edges of an integer image, with a tile and its border staged in workgroup memory.
layout(local_size_x = 8, local_size_y = 8) in;
layout(set = 0, binding = 0, rgba8ui) uniform readonly uimage2D source;
layout(set = 0, binding = 1, r32i) uniform writeonly iimage2D edges;
layout(set = 0, binding = 2) uniform buf2 { int threshold; };

shared int tile[10][10];

int luma(ivec2 pixel) {
  uvec4 texel = imageLoad(source, clamp(pixel, ivec2(0), imageSize(source) - 1));
  return int(2u * texel.r + 5u * texel.g + texel.b);
}

void main() {
  ivec2 origin = ivec2(gl_WorkGroupID.xy) * 8 - 1;
  for (int i = int(gl_LocalInvocationIndex); i < 100; i += 64) {
    tile[i / 10][i % 10] = luma(origin + ivec2(i % 10, i / 10));
  }
  barrier();
  ivec2 p = ivec2(gl_LocalInvocationID.xy);
  ivec2 slope = ivec2(0);
  for (int i = 0; i < 3; i++) {
    int weight = i == 1 ? 2 : 1;
    slope.x += weight * (tile[p.y + i][p.x + 2] - tile[p.y + i][p.x]);
    slope.y += weight * (tile[p.y + 2][p.x + i] - tile[p.y][p.x + i]);
  }
  int strength = abs(slope.x) + abs(slope.y);
  if (strength > 8 * threshold) {
    imageStore(edges, ivec2(gl_GlobalInvocationID.xy), ivec4(abs(slope.x) > abs(slope.y) ? strength : -strength));
  }
}
