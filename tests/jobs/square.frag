#version 450

layout(location = 0) out vec4 color;

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    color = vec4(vec2(pixel) / 32.0, 0.0, 1.0);
    if (pixel.x / 8 == 1 && pixel.y / 8 == 2) {
        color.b = float((pixel.x | 1) * 1000003 & 1);
    }
}
