#version 450
// Shades surfaces one material at a time, so that each material's parameters are read with a uniform index.
// Stored as: spirv1.3
#extension GL_KHR_shader_subgroup_ballot : require
layout(local_size_x = 32) in;
layout(set = 0, binding = 0, std430) buffer Data { uint surfaces[64]; };
layout(set = 0, binding = 1) uniform buf1 { ivec4 materials[4]; };  // model, albedo, gloss, emission

int shade(ivec4 material, int light) {
  switch (material.x) {
    case 0:
      return material.y * light >> 8;
    case 1: {
      int highlight = light;
      for (int i = 0; i < material.z; i++) {
        highlight = highlight * highlight >> 8;
      }
      return (material.y * light >> 8) + highlight;
    }
    default:
      return light > 128 ? material.y : material.y >> 2;
  }
}

void main() {
  uint surface = surfaces[gl_GlobalInvocationID.x];
  uint own = surface >> 30;
  int colour = 0;
  bool isWaiting = true;
  while (isWaiting) {
    uint current = subgroupBroadcastFirst(own);
    if (current == own) {
      colour = shade(materials[current], int(surface & 255u)) + materials[current].w;
      isWaiting = false;
    }
  }
  surfaces[gl_GlobalInvocationID.x] = uint(min(colour, 400)) | own << 16;
}
