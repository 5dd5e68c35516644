#version 450
// Blends each vertex between two bones of a chain, whose matrices are multiplied up from the root.
// Stored as: spirv1.0 optimised
layout(location = 0) in vec2 position;
layout(location = 0) out Surface { vec3 normal; vec2 place; flat ivec2 bones; } surface;
layout(set = 0, binding = 0) uniform buf0 { mat3 joints[3]; };

mat3 pose(int bone) {
  mat3 whole = joints[0];
  for (int i = 1; i <= bone; i++) {
    whole *= joints[i];
  }
  return whole;
}

void main() {
  uint column = uint(position.x * 2.0 + 2.0);
  ivec2 bones = ivec2(column / 2u, (column + 1u) / 2u);
  mat3 skin = pose(bones.x);
  if (bones.x != bones.y) {
    skin = 0.5 * (skin + pose(bones.y));
  }
  surface.normal = vec3(skin[1].xy, 0.5);
  surface.place = position * 0.5 + 0.5;
  surface.bones = ivec2(bones.x, bones.y + 1);
  gl_Position = vec4((skin * vec3(position * vec2(1.0, 0.5), 1.0)).xy, 0.0, 1.0);
}
