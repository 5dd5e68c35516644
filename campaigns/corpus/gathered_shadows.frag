#version 450
// Percentage-closer shadows from gathered heights, over a floor that is read with constant offsets.
layout(location = 0) out vec4 colour;
layout(set = 0, binding = 0) uniform buf0 { ivec3 light; };  // offset, and the receiver's height
layout(set = 0, binding = 1) uniform sampler2D heights;

float lit(vec4 gathered, float receiver) {
  return dot(step(gathered, vec4(receiver)), vec4(0.0625));
}

void main() {
  ivec2 pixel = ivec2(gl_FragCoord.xy);
  vec2 corner = vec2(pixel * 7 + light.xy) / 256.0;
  float receiver = (float(light.z + pixel.y) + 0.5) / 255.0;
  float sun = lit(textureGather(heights, corner, 1), receiver);
  if (sun > 0.0 || pixel.x > 24) {
    sun += lit(textureGatherOffset(heights, corner, ivec2(2, 0), 1), receiver);
    sun += lit(textureGatherOffset(heights, corner, ivec2(0, -2), 1), receiver);
    sun += lit(textureGatherOffset(heights, corner, ivec2(-4, 3), 0), receiver);
  }
  vec2 centre = corner + 0.5 / 256.0;
  vec3 ground = uint(pixel.x ^ pixel.y) % 5u == 0u ? textureLodOffset(heights, centre, 0.0, ivec2(7, -8)).bgr
                                                   : textureLod(heights, centre, 0.0).rgb;
  colour = vec4(ground * (0.25 + 0.75 * sun), 1.0);
}
