#version 450
// Marches columns of a density volume through a palette, and stops at the first voxel that fills the ray.
// Stored as: spirv1.4
layout(local_size_x = 8, local_size_y = 8) in;
layout(set = 0, binding = 0, r32ui) uniform readonly uimage1D palette;
layout(set = 0, binding = 1) uniform usampler3D density;
layout(set = 0, binding = 2, rgba32ui) uniform writeonly uimageBuffer hits;
layout(set = 0, binding = 3) uniform buf3 { uint opacity; };

struct Ray { uvec3 colour; uint absorbed; };

bool absorb(inout Ray ray, uvec4 voxel) {
  ray.colour += voxel.rgb * imageLoad(palette, int(voxel.a)).r;
  ray.absorbed += voxel.a;
  return ray.absorbed > 6u * opacity;
}

void main() {
  ivec3 cell = ivec3(gl_GlobalInvocationID.xy, 0);
  Ray ray = Ray(uvec3(0u), 0u);
  int depth = textureSize(density, 0).z;
  do {
    uvec4 voxel = (cell.z & 1) == 0 ? texelFetch(density, cell, 0) : texelFetchOffset(density, cell, 0, ivec3(1, 2, 0));
    if (voxel.a > 2u && absorb(ray, voxel)) break;
  } while (++cell.z < depth);
  imageStore(hits, int(gl_LocalInvocationIndex), uvec4(ray.colour, cell.z));
}
