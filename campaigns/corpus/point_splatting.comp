#version 450
// Splats discs into a depth image and a coverage image, with atomics whose results commute.
layout(local_size_x = 32) in;
layout(set = 0, binding = 0) uniform usamplerBuffer points;  // x, y, depth, radius
layout(set = 0, binding = 1, r32ui) uniform uimage2D depths;
layout(set = 0, binding = 2, r32i) uniform iimage2D coverage;
layout(set = 0, binding = 3) uniform buf3 { ivec2 pan; };

void splat(ivec2 pixel, uint key, int weight) {
  if (pixel.x < 0 || pixel.y < 0) {
    return;
  }
  imageAtomicMax(depths, pixel, key);
  imageAtomicAdd(coverage, pixel, weight);
}

void main() {
  uvec4 point = texelFetch(points, int(gl_GlobalInvocationID.x));
  ivec2 centre = 2 * ivec2(point.xy & 15u) - pan;
  int radius = int(point.w % 3u);
  for (int y = -radius; y <= radius; y++) {
    for (int x = -radius; x <= radius; x++) {
      int falloff = radius * radius - x * x - y * y;
      if (falloff >= 0) {
        splat(centre + ivec2(x, y), (point.z * 4u + uint(falloff)) << 8 | gl_GlobalInvocationID.x, falloff + 1);
      }
    }
  }
}
