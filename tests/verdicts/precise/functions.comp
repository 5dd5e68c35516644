#version 450

// Each float operation at 1,024 places, of sizes from 1/256 to 256.
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { float results[1024][54]; };

uint hash;

float random() {
    hash = (hash ^ hash >> 15) * 2654435761u + 12345u;
    return float(int(hash) >> 8) * (1.0 / 8388608.0);
}

float any_size() {
    float value = random();
    return value * float(1u << hash % 17u) * (1.0 / 256.0);
}

void main() {
    for (uint id = gl_LocalInvocationIndex; id < 1024u; id += 64u) {
        hash = id * 40503u + 7u;
        float u = random(), x = any_size(), y = any_size(), z = any_size(), p = abs(any_size());
        vec3 v = vec3(x, y, z);
        results[id][0] = x + y;
        results[id][1] = x - y;
        results[id][2] = x * y;
        results[id][3] = x / y;
        results[id][4] = x * y + z;
        results[id][5] = (x + y) * z - x * z;
        results[id][6] = x * z + y * z;
        results[id][7] = fma(x, y, z);
        results[id][8] = mod(x, y);
        results[id][9] = fract(x);
        results[id][10] = floor(x * 0.1) * 10.0;
        results[id][11] = round(x);
        results[id][12] = mix(x, y, u);
        results[id][13] = smoothstep(-1.0, p, x);
        results[id][14] = sqrt(p);
        results[id][15] = inversesqrt(p);
        results[id][16] = 1.0 / sqrt(p);
        results[id][17] = exp(u * 20.0);
        results[id][18] = exp2(u * 20.0);
        results[id][19] = log(p);
        results[id][20] = log2(p);
        results[id][21] = pow(p, u * 3.0);
        results[id][22] = pow(p, 2.0);
        results[id][23] = sin(u * 3.0);
        results[id][24] = cos(u * 3.0);
        results[id][25] = sin(x);
        results[id][26] = cos(x);
        results[id][27] = tan(u);
        results[id][28] = asin(u);
        results[id][29] = acos(u);
        results[id][30] = atan(x);
        results[id][31] = atan(x, y);
        results[id][32] = sinh(u * 4.0);
        results[id][33] = cosh(u * 4.0);
        results[id][34] = tanh(u * 4.0);
        results[id][35] = asinh(x);
        results[id][36] = acosh(p + 1.0);
        results[id][37] = atanh(u);
        results[id][38] = length(v);
        results[id][39] = distance(v, v.yzx);
        results[id][40] = normalize(v).y;
        results[id][41] = dot(v, v.zxy);
        results[id][42] = cross(v, v.zxy).x;
        results[id][43] = reflect(v, normalize(v.yzx)).z;
        results[id][44] = refract(normalize(v), normalize(v.yzx), 0.7).x;
        results[id][45] = (mat3(v, v.yzx, v.zxy) * v).y;
        results[id][46] = determinant(mat2(x, y, z, u));
        results[id][47] = radians(x);
        results[id][48] = ldexp(x, int(id % 9u) - 4);
        results[id][49] = unpackHalf2x16(packHalf2x16(vec2(x, y))).x;
        results[id][50] = unpackUnorm4x8(hash).y;
        results[id][51] = unpackSnorm2x16(hash).x;
        results[id][52] = float(hash);
        results[id][53] = float(packUnorm4x8(vec4(u)) & 255u);
    }
}
