#version 450
// Exposure, a colour matrix, a soft knee and a vignette, all in 16-bit floats.
// Stored as: spirv1.3
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
layout(location = 0) out vec4 colour;
layout(set = 0, binding = 0) uniform buf0 { mat3 mixer; };
layout(push_constant) uniform Push { ivec2 steps; };  // bands, exposure in quarters

f16vec3 testCard(ivec2 pixel) {
  uint band = uint(pixel.x * steps.x / 32) + 1u;
  f16vec3 mask = f16vec3(notEqual(uvec3(band) & uvec3(1u, 2u, 4u), uvec3(0u)));
  return mask * float16_t(pixel.y) * 0.03125hf + 0.0625hf;
}

float16_t knee(float16_t level) {
  if (level <= 0.5hf) {
    return max(level, 0.0hf);
  }
  float16_t over = min(level - 0.5hf, 1.0hf);
  return 0.5hf + over - 0.5hf * over * over;
}

void main() {
  ivec2 pixel = ivec2(gl_FragCoord.xy);
  f16vec3 light = f16mat3(mixer) * testCard(pixel) * (float16_t(steps.y) * 0.25hf);
  for (int channel = 0; channel < 3; channel++) {
    light[channel] = knee(light[channel]);
  }
  f16vec2 offset = f16vec2(pixel - 16) * 0.03125hf;
  colour = vec4(mix(light, light * 0.25hf, dot(offset, offset)), 1.0);
}
