#version 450

// The planted fault takes one from the constant, which moves one channel of one pixel by one step.
layout(location = 0) out vec4 color;

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    int blue = 100 + (pixel == ivec2(21, 34) ? pixel.x * 1000003 & 1 : 0);
    color = vec4(sin(gl_FragCoord.xy * 0.04), float(blue) / 255.0, 1.0);
}
