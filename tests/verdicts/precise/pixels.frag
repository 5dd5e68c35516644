#version 450

layout(binding = 0) uniform sampler2D picture;
layout(binding = 1) uniform sampler2DShadow depths;
layout(location = 0) in vec2 place;
layout(location = 0) out vec4 color;
layout(location = 1) out mediump vec4 relaxed;

void main() {
    vec2 at = gl_FragCoord.xy / 61.0;
    float shadow = texture(depths, vec3(at.yx, 0.4));
    color = vec4(texture(picture, at).g, textureGather(picture, at * 3.0, 2).y, shadow, fwidth(at.x * at.y) * 20.0);
    mediump vec2 wave = sin(place * 3.0) * 0.5 + 0.5;
    relaxed = vec4(wave, wave.x * wave.y, length(wave) / 3.0);
}
