#version 450

layout(location = 0) out vec4 color;

void main() {
    if (int(gl_FragCoord.x) % 3 == 0) discard;
    color = vec4(dFdx(gl_FragCoord.x * gl_FragCoord.y) / 64.0);
}
