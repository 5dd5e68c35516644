#version 450
// Lights a ribbon from a block of varyings, and darkens the bones that strain it most.
// Stored as: spirv1.0 optimised
layout(location = 0) in Surface { vec3 normal; vec2 place; flat ivec2 bones; } surface;
layout(location = 0) out vec4 colour;
layout(set = 0, binding = 1) uniform buf1 { vec3 sun; };

void main() {
  float diffuse = max(dot(surface.normal, sun), 0.0);
  vec3 cloth = vec3(surface.place, 0.5);
  for (int bone = surface.bones.x; bone < surface.bones.y; bone++) {
    cloth[uint(bone) % 3u] *= 0.5;
  }
  colour = vec4(cloth * (0.25 + 0.75 * diffuse), 1.0);
}
