#version 450
// Arithmetic of every width, and specialization constants.
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 4, local_size_y_id = 2) in;
layout(constant_id = 0) const int TAPS = 3;
layout(constant_id = 1) const bool FOLD = true;
const int SLOTS = TAPS * 2 + 1;
layout(binding = 0) uniform Settings { int rounds; uint mask; float gain; vec2 bias; };
layout(binding = 1) buffer Data { int64_t wide[4]; double exact[4]; uint narrow[]; };

struct Mixed { int8_t tiny; u16vec2 pair; float16_t low; i64vec2 big; };

Mixed stir(Mixed value, uint8_t by, inout double sum) {
    value.tiny = (value.tiny ^ int8_t(by)) + int8_t(-3);
    value.pair = value.pair.yx * uint16_t(5) | u16vec2(by);
    value.low = value.low * 0.5hf + float16_t(by);
    value.big = ~value.big.yx - i64vec2(value.pair) + 0x100000001l;
    if (value.big.x < -7l || value.tiny >= int8_t(9)) return value;
    sum += dot(dvec2(value.pair), dvec2(0.25lf, 2.0lf));
    return value;
}

void main() {
    uint lane = gl_LocalInvocationID.x;
    int history[SLOTS];
    for (int slot = 0; slot < SLOTS; slot++) history[slot] = slot * rounds;
    Mixed value = Mixed(int8_t(lane), u16vec2(1, 2), float16_t(gain), i64vec2(wide[lane], 3));
    double sum = exact[lane] + bias.y;
    for (int round = 0; round < TAPS; round++) {
        value = stir(value, uint8_t(history[round] & 63), sum);
        switch (int(value.tiny) & 3) {
        case 0: sum *= 0.5lf;
        case 1: continue;
        default: value.big.y <<= 3;
        }
    }
    wide[lane] = FOLD ? value.big.x & value.big.y : value.big.x;
    exact[lane] = sum + double(value.low);
    narrow[lane] = (uint(value.pair.x) & mask) + narrow.length();
}
