// Vector instructions at the precision in force. The result is the last operand.

#define FMLA(m, n, d)   VFMLA VECTOR(m), VECTOR(n), VECTOR(d) // d += n m
#define FMLS(m, n, d)   VFMLS VECTOR(m), VECTOR(n), VECTOR(d) // d -= n m
#define SHL(by, n, d)   VSHL $by, VECTOR(n), VECTOR(d)
#define COPY(n, d)      VMOV BITS(n), BITS(d)
#define MASK(m, n, d)   VAND BITS(m), BITS(n), BITS(d)
#define INSERT(m, n, d) VBIT BITS(m), BITS(n), BITS(d) // d = n where m is set

#define LINE(a, b, c, d) [VECTOR(a), VECTOR(b), VECTOR(c), VECTOR(d)]
#define ZERO(a, b, c, d) VMOVI $0, BITS(a); VMOVI $0, BITS(b); VMOVI $0, BITS(c); VMOVI $0, BITS(d)

// Go's assembler lacks these. "go tool objdump -gnu" shows what they encode.
#define ENCODE(opcode, m, n, d) WORD $(opcode | DOUBLE<<22 | m(NUMBER)<<16 | n(NUMBER)<<5 | d(NUMBER))
#define FABS(n, d)              ENCODE(0x4ea0f800, v0, n, d)
#define FADD(m, n, d)           ENCODE(0x4e20d400, m, n, d)
#define FSUB(m, n, d)           ENCODE(0x4ea0d400, m, n, d) // d = n - m
#define FMUL(m, n, d)           ENCODE(0x6e20dc00, m, n, d)
#define FDIV(m, n, d)           ENCODE(0x6e20fc00, m, n, d) // d = n / m
#define FMIN(m, n, d)           ENCODE(0x4ea0f400, m, n, d)
#define FCMGT_ZERO(n, d)        ENCODE(0x4ea0c800, v0, n, d) // d is set where n > 0
#define FMLA_SCALAR(m, n, d)    ENCODE(0x4f801000, m, n, d)  // d += n m[0]

// A mnemonic needs a register's name, and an encoding its number. v0 to v31 give either.
#define NAME(name, number)   name
#define NUMBER(name, number) number
#define VECTOR(v)            v(NAME).LANES
#define BITS(v)              v(NAME).B16

#define v0(as) as(V0, 0)
#define v1(as) as(V1, 1)
#define v2(as) as(V2, 2)
#define v3(as) as(V3, 3)
#define v4(as) as(V4, 4)
#define v5(as) as(V5, 5)
#define v6(as) as(V6, 6)
#define v7(as) as(V7, 7)
#define v8(as) as(V8, 8)
#define v9(as) as(V9, 9)
#define v10(as) as(V10, 10)
#define v11(as) as(V11, 11)
#define v12(as) as(V12, 12)
#define v13(as) as(V13, 13)
#define v14(as) as(V14, 14)
#define v15(as) as(V15, 15)
#define v16(as) as(V16, 16)
#define v17(as) as(V17, 17)
#define v18(as) as(V18, 18)
#define v19(as) as(V19, 19)
#define v20(as) as(V20, 20)
#define v21(as) as(V21, 21)
#define v22(as) as(V22, 22)
#define v23(as) as(V23, 23)
#define v24(as) as(V24, 24)
#define v25(as) as(V25, 25)
#define v26(as) as(V26, 26)
#define v27(as) as(V27, 27)
#define v28(as) as(V28, 28)
#define v29(as) as(V29, 29)
#define v30(as) as(V30, 30)
#define v31(as) as(V31, 31)
