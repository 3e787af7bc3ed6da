// The NEON kernels, written once and included for each precision. They work on
// cache lines of four registers.

#include "textflag.h"
#include "neon_arm64.h"

// ADD_LINE adds four registers to the line at an address. It overwrites v0 to v3.
#define ADD_LINE(at, a, b, c, d) \
	VLD1 (at), LINE(v0, v1, v2, v3); \
	FADD(v0, a, a); FADD(v1, b, b); FADD(v2, c, c); FADD(v3, d, d); \
	VST1 LINE(a, b, c, d), (at)

// ROWS takes a step for each row of a tile: its address in A, and its four sums.
#define ROWS(step) \
	step(R10, v8, v9, v10, v11); \
	step(R11, v12, v13, v14, v15); \
	step(R12, v16, v17, v18, v19); \
	step(R13, v20, v21, v22, v23); \
	step(R14, v24, v25, v26, v27); \
	step(R15, v28, v29, v30, v31)

#define START(row, a, b, c, d)      MOVD R0, row; ADD R1, R0; ZERO(a, b, c, d)
#define OVERWRITE(row, a, b, c, d)  VST1 LINE(a, b, c, d), (R0); ADD R1, R0
#define ACCUMULATE(row, a, b, c, d) ADD_LINE(R0, a, b, c, d); ADD R1, R0
#define MULTIPLY(row, a, b, c, d) \
	LOAD (row)(R7), F4; \
	FMLA_SCALAR(v4, v0, a); FMLA_SCALAR(v4, v1, b); FMLA_SCALAR(v4, v2, c); FMLA_SCALAR(v4, v3, d)

// TILE adds a product to one line of six rows of C, or overwrites them.
TEXT TILE(SB), NOSPLIT, $0-73
	MOVD a+16(FP), R0
	MOVD aRow+24(FP), R1
	MOVD aInner+32(FP), R2
	MOVD b+40(FP), R3
	MOVD bRow+48(FP), R4
	MOVD inner+56(FP), R5
	MOVD count+64(FP), R6
	ROWS(START)

loop:
	MOVW.P 4(R5), R7      // k
	MADD   R4, R3, R7, R8 // row k of B
	MUL    R2, R7         // column k of A
	VLD1   (R8), LINE(v0, v1, v2, v3)
	ROWS(MULTIPLY)
	SUBS   $1, R6
	BNE    loop

	MOVD  c+0(FP), R0
	MOVD  cRow+8(FP), R1
	MOVBU add+72(FP), R2
	CBZ   R2, overwrite
	ROWS(ACCUMULATE)
	RET

overwrite:
	ROWS(OVERWRITE)
	RET

// VECTORS takes a step for each vector of a line, so that four chains of
// dependent instructions overlap. The step gets the registers of that vector.
#define VECTORS(step) \
	step(v0, v4, v8, v12, v16, v20, v24); \
	step(v1, v5, v9, v13, v17, v21, v25); \
	step(v2, v6, v10, v14, v18, v22, v26); \
	step(v3, v7, v11, v15, v19, v23, v27)

#define X_LINE LINE(v0, v1, v2, v3)
#define P_LINE LINE(v4, v5, v6, v7)
#define Q_LINE LINE(v8, v9, v10, v11)
#define SHARED LINE(v28, v29, v30, v31)

// SHARED holds the first four during REDUCE, and the others afterwards.
#define LIMIT   v28
#define SHIFTER v29
#define LOG2E   v30
#define LN2     v31
#define ONE     v28
#define OUTCOME v29
#define WEIGHT  v30

// REDUCE finds s = 2^k and x such that exp(-|eta|) = s exp(-x).
#define REDUCE(x, p, q, s, term, loss, square) \
	FABS(x, x); \
	FMIN(LIMIT, x, x); \
	COPY(SHIFTER, s); \
	FMLS(LOG2E, x, s); \
	FSUB(SHIFTER, s, p); \
	FMLA(LN2, p, x); \
	SHL(MANTISSA, s, s)

// DIVIDE takes e = s p to p = e / (1 + e) and s = e / (2 + e), in one division.
#define DIVIDE(x, p, q, s, term, loss, square) \
	FMUL(s, p, p); \
	FADD(ONE, p, s); \
	FADD(ONE, s, q); \
	FMUL(s, q, x); \
	FDIV(x, p, p); \
	FMUL(p, s, s); \
	FMUL(p, q, p)

// RESIDUAL takes x = eta to the residual q, term = max(eta, 0) - y eta and x = s^2.
#define RESIDUAL(x, p, q, s, term, loss, square) \
	FCMGT_ZERO(x, term); \
	FSUB(p, ONE, q); \
	INSERT(term, q, p); \
	FSUB(OUTCOME, p, p); \
	FMUL(WEIGHT, p, q); \
	FMLA(p, q, square); \
	MASK(x, term, term); \
	FMLS(OUTCOME, x, term); \
	FMUL(s, s, x)

// LOSS completes the term with log(1 + e) = 2 atanh(s) = s p.
#define LOSS(x, p, q, s, term, loss, square) FMLA(s, p, term); FMLA(WEIGHT, term, loss)

// POLYNOMIAL sets p by Horner's rule in x, on the next 2 R6 + 1 lines of constants.
#define INTO_P(x, p, q, s, term, loss, square) FMLA(x, q, p)
#define INTO_Q(x, p, q, s, term, loss, square) FMLA(x, p, q)
#define POLYNOMIAL(label) \
	VLD1.P 64(R7), P_LINE; \
	MOVD   R6, R8; \
label: \
	VLD1.P 64(R7), Q_LINE; \
	VECTORS(INTO_Q); \
	VLD1.P 64(R7), P_LINE; \
	VECTORS(INTO_P); \
	SUBS   $1, R8; \
	BNE    label

// LOGISTIC works down one line of columns, reading logisticConstants in order.
TEXT LOGISTIC(SB), NOSPLIT, $0-72
	MOVD eta+0(FP), R0
	MOVD row+8(FP), R1
	MOVD y+16(FP), R2
	MOVD w+24(FP), R3
	MOVD rows+48(FP), R4
	MOVD constants+56(FP), R5
	MOVD pairs+64(FP), R6
	ZERO(v20, v21, v22, v23)
	ZERO(v24, v25, v26, v27)

loop:
	MOVD    R5, R7
	VLD1    (R0), X_LINE
	VLD1.P  64(R7), SHARED
	VECTORS(REDUCE)
	POLYNOMIAL(exp)
	VLD1.P  64(R7), SHARED
	VECTORS(DIVIDE)
	VLD1    (R0), X_LINE
	VLD1R.P SIZE(R2), [VECTOR(OUTCOME)]
	VLD1R.P SIZE(R3), [VECTOR(WEIGHT)]
	VECTORS(RESIDUAL)
	VST1    Q_LINE, (R0)
	POLYNOMIAL(atanh)
	VECTORS(LOSS)
	ADD     R1, R0
	SUBS    $1, R4
	BNE     loop

	MOVD loss+32(FP), R0
	MOVD square+40(FP), R1
	ADD_LINE(R0, v20, v21, v22, v23)
	ADD_LINE(R1, v24, v25, v26, v27)
	RET

TEXT AXPY(SB), NOSPLIT, $0-32
	MOVD  y+0(FP), R0
	MOVD  a+8(FP), R1
	MOVD  x+16(FP), R2
	MOVD  lines+24(FP), R3
	VLD1R (R1), [VECTOR(v8)]

loop:
	VLD1.P 64(R2), LINE(v0, v1, v2, v3)
	VLD1   (R0), LINE(v4, v5, v6, v7)
	FMLA(v8, v0, v4); FMLA(v8, v1, v5); FMLA(v8, v2, v6); FMLA(v8, v3, v7)
	VST1.P LINE(v4, v5, v6, v7), 64(R0)
	SUBS   $1, R3
	BNE    loop
	RET

// DOT leaves one vector of partial sums for the caller to add.
TEXT DOT(SB), NOSPLIT, $0-32
	MOVD sums+0(FP), R0
	MOVD x+8(FP), R1
	MOVD y+16(FP), R2
	MOVD lines+24(FP), R3
	ZERO(v8, v9, v10, v11)

loop:
	VLD1.P 64(R1), LINE(v0, v1, v2, v3)
	VLD1.P 64(R2), LINE(v4, v5, v6, v7)
	FMLA(v0, v4, v8); FMLA(v1, v5, v9); FMLA(v2, v6, v10); FMLA(v3, v7, v11)
	SUBS   $1, R3
	BNE    loop

	FADD(v9, v8, v8); FADD(v11, v10, v10); FADD(v10, v8, v8)
	VST1 [VECTOR(v8)], (R0)
	RET
