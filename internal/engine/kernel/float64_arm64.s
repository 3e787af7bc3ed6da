//go:build !purego

#define LANES    D2
#define DOUBLE   1
#define SIZE     8
#define MANTISSA 52
#define LOAD     FMOVD

#define TILE     ·tileF64NEON
#define LOGISTIC ·logisticF64NEON
#define AXPY     ·axpyF64NEON
#define DOT      ·dotF64NEON

#include "kernel_arm64.h"
