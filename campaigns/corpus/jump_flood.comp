#version 450
// One pass of jump flooding: each texel takes the nearest of the seeds that its neighbours know.
// Stored as: spirv1.0 optimised
layout(local_size_x = 8, local_size_y = 8) in;
layout(set = 0, binding = 0) uniform isampler2D seeds;
layout(set = 0, binding = 1, rgba16i) uniform writeonly iimage2D nearest;
layout(push_constant) uniform Push { int jump; uint metric; };

int separation(ivec2 a, ivec2 b) {
  ivec2 d = abs(a - b);
  switch (metric % 3u) {
    case 0u: return d.x + d.y;
    case 1u: return d.x * d.x + d.y * d.y;
    default: return max(d.x, d.y);
  }
}

void main() {
  ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
  ivec4 best = ivec4(-1, -1, 32767, 0);
  for (int y = -1; y <= 1; y++) {
    for (int x = -1; x <= 1; x++) {
      ivec2 other = pixel + jump * ivec2(x, y);
      if (any(lessThan(other, ivec2(0))) || any(greaterThanEqual(other, textureSize(seeds, 0)))) continue;
      ivec4 seed = texelFetch(seeds, other, 0);
      if (seed.w < 3) continue;
      int distance = separation(pixel, seed.xy);
      if (distance < best.z) {
        best = ivec4(seed.xy, distance, seed.w);
      }
    }
  }
  imageStore(nearest, pixel, best);
}
