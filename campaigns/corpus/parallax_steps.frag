#version 450
// Steps a view ray through a height map until it is under the surface, then refines the hit by halves.
// Stored as: spirv1.0 optimised
layout(location = 0) out vec4 colour;
layout(set = 0, binding = 0) uniform buf0 { ivec4 eye; };  // position, layers, refinements
layout(set = 0, binding = 1) uniform sampler2D relief;

// Positions have four bits of fraction.
bool isUnder(ivec3 position) {
  uvec2 texel = uvec2(position.xy >> 4) & 255u;
  return int(texelFetch(relief, ivec2(texel), 0).g * 255.0 + 0.5) * 16 >= position.z;
}

void main() {
  ivec2 pixel = ivec2(gl_FragCoord.xy);
  ivec3 stride = ivec3((pixel - eye.xy) * 6, -4096 / eye.z);
  ivec3 position = ivec3(pixel * 128, 4096);
  int layer = 0;
  for (; layer < eye.z; layer++) {
    position += stride;
    if (isUnder(position)) break;
  }
  if (layer == eye.z - 1) discard;
  for (int i = 0; i < eye.w; i++) {
    stride /= 2;
    position += isUnder(position) ? -stride : stride;
  }
  vec3 surface = texelFetch(relief, position.xy >> 4 & 255, 0).rgb;
  colour = vec4(surface.rb, float(layer) / 16.0, 1.0);
}
