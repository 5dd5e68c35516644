#version 450
// The next level of a depth pyramid through quad swaps, with the range of each tile by votes and reductions.
// Stored as: spirv1.3
#extension GL_KHR_shader_subgroup_quad : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_vote : require
layout(local_size_x = 64) in;
layout(set = 0, binding = 0, std430) buffer Data { uint depths[64]; uint coarse[16]; uint nearest; uint farthest; uint hasSky; };
layout(push_constant) uniform Push { int skyDepth; };

// Four lanes in a row make a square.
uvec2 pixelOf(uint lane) {
  return uvec2((lane & 1u) | (lane >> 1 & 6u), (lane >> 1 & 1u) | (lane >> 3 & 6u));
}

void main() {
  uint lane = gl_SubgroupID * gl_SubgroupSize + gl_SubgroupInvocationID;
  uvec2 pixel = pixelOf(lane);
  float depth = float(min(depths[pixel.y * 8u + pixel.x], uint(skyDepth)));
  float far = max(depth, subgroupQuadSwapHorizontal(depth));
  far = max(far, subgroupQuadSwapVertical(far));
  float corner = subgroupQuadBroadcast(depth, 3);
  if ((lane & 3u) == 0u) {
    coarse[pixel.y * 2u + pixel.x / 2u] = uint(far) << 16 | uint(far - corner);
  }
  vec2 range = subgroupMax(vec2(-depth, depth));
  bool seesSky = subgroupAny(int(depth) == skyDepth);
  if (subgroupElect()) {
    atomicMin(nearest, uint(-range.x));
    atomicMax(farthest, uint(range.y));
    if (seesSky) {
      atomicOr(hasSky, 1u);
    }
  }
}
