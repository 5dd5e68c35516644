#version 450

layout(location = 0) out vec4 color;

void main() {
    vec2 c = mat2(0.04, 0.003, -0.003, 0.04) * gl_FragCoord.xy - vec2(1.9, 1.3), z = c;
    int turns = 0;
    while (turns < 80 && dot(z, z) < 4.0) {
        z = vec2(z.x * z.x - z.y * z.y, 2.0 * z.x * z.y) + c;
        turns++;
    }
    float noise = fract(sin(dot(gl_FragCoord.xy, vec2(12.9898, 78.233))) * 43758.5453);
    if (noise < 0.05 && gl_FragCoord.x < 16.0) discard;
    color = vec4(float(turns % 8) / 7.0, noise, mod(floor(gl_FragCoord.x) * 0.3, 0.9), 1.0);
}
