//go:build !purego

#define LANES    S4
#define DOUBLE   0
#define SIZE     4
#define MANTISSA 23
#define LOAD     FMOVS

#define TILE     ·tileF32NEON
#define LOGISTIC ·logisticF32NEON
#define AXPY     ·axpyF32NEON
#define DOT      ·dotF32NEON

#include "kernel_arm64.h"
