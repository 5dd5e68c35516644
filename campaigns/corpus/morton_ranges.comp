#version 450
// 63-bit Morton codes of points, and the depth of the octree node that each shares with its neighbour.
// Stored as: spirv1.3
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#extension GL_EXT_shader_explicit_arithmetic_types_int16 : require
#extension GL_EXT_shader_explicit_arithmetic_types_int32 : require
layout(local_size_x = 32) in;
layout(set = 0, binding = 0, std430) buffer Data { uint points[32][3]; uint64_t codes[32]; int depths[32]; };
layout(push_constant) uniform Push { uint scale; };

// With the length of an array in the buffer, glslang 12 would give it that array's stride, which Vulkan forbids here.
shared uint64_t neighbours[33];

u64vec3 spread(u64vec3 v) {
  v = (v | v << 32) & 0x001f00000000fffful;
  v = (v | v << 16) & 0x001f0000ff0000fful;
  v = (v | v << 8) & 0x100f00f00f00f00ful;
  v = (v | v << 4) & 0x10c30c30c30c30c3ul;
  return (v | v << 2) & 0x1249249249249249ul;
}

int leadingZeros(uint64_t bits) {
  u16vec4 quarters = unpack16(bits);
  for (int i = 3; i >= 0; i--) {
    if (quarters[i] != 0us) {
      return 63 - 16 * i - findMSB(uint(quarters[i]));
    }
  }
  return 64;
}

void main() {
  uint i = gl_LocalInvocationIndex;
  u64vec3 cell = u64vec3(points[i][0], points[i][1], points[i][2]) * uint64_t(scale) >> 32;
  u64vec3 bits = spread(cell) << u64vec3(0, 1, 2);
  uint64_t code = bits.x | bits.y | bits.z;
  neighbours[i] = code;
  barrier();
  codes[i] = code;
  depths[i] = (leadingZeros(code ^ neighbours[(i + 1u) % 32u]) - 1) / 3;
}
