//go:build !purego

#include "textflag.h"

// The AVX2 twins of the loops in csv_portable.go.

// END writes the position of the lowest mark in AX, and clears that mark.
#define END(i) \
	TZCNTQ AX, DX; \
	BLSRQ  AX, AX; \
	ADDL   BX, DX; \
	MOVL   DX, (4*i)(R9)

// MARKS sets a bit for each delimiter and line end in 32 bytes.
#define MARKS(offset, to) \
	VPCMPEQB  offset(SI)(BX*1), Y0, Y2; \
	VPCMPEQB  offset(SI)(BX*1), Y1, Y3; \
	VPOR      Y2, Y3, Y2; \
	VPMOVMSKB Y2, to

// func findEndsAVX2(ends *int32, data *byte, from, to int, delimiter byte) int
TEXT ·findEndsAVX2(SB), NOSPLIT, $0-48
	MOVQ         ends+0(FP), DI
	MOVQ         data+8(FP), SI
	MOVQ         from+16(FP), BX
	MOVQ         to+24(FP), R8
	MOVBLZX      delimiter+32(FP), AX
	VMOVD        AX, X0
	VPBROADCASTB X0, Y0
	MOVL         $'\n', AX
	VMOVD        AX, X1
	VPBROADCASTB X1, Y1
	MOVQ         $64, R10

block:
	MARKS(0, AX)
	MARKS(32, DX)
	SHLQ    $32, DX
	ORQ     DX, AX
	MOVQ    R8, CX
	SUBQ    BX, CX
	CMPQ    CX, R10
	CMOVQGT R10, CX
	BZHIQ   CX, AX, AX
	MOVQ    DI, R9
	POPCNTQ AX, CX
	LEAQ    (DI)(CX*4), DI

sixteen:
	END(0); END(1); END(2); END(3); END(4); END(5); END(6); END(7)
	END(8); END(9); END(10); END(11); END(12); END(13); END(14); END(15)
	ADDQ $64, R9
	CMPQ R9, DI
	JLT  sixteen

	ADDQ $64, BX
	CMPQ BX, R8
	JLT  block

	SUBQ ends+0(FP), DI
	SHRQ $2, DI
	MOVQ DI, ret+40(FP)
	VZEROUPPER
	RET

// LANES defines a vector with one word in each of its four lanes.
#define LANES(name, word) \
	DATA name<>+0(SB)/8, $word; \
	DATA name<>+8(SB)/8, $word; \
	DATA name<>+16(SB)/8, $word; \
	DATA name<>+24(SB)/8, $word; \
	GLOBL name<>(SB), RODATA|NOPTR, $32

LANES(one, 1)
LANES(eight, 8)
LANES(firstByte, 0xff)
LANES(minus, 0x1d) // '-' ^ '0'
LANES(firstTwo, 0xf0ff)
LANES(zeros, 0x3030303030303030)
LANES(nines, 0x0909090909090909)
LANES(ones, 0x0101010101010101)
LANES(tens, 0x010a010a010a010a)
LANES(hundreds, 0x0001006400010064)
LANES(tenThousand, 10000)
LANES(twoTo52, 0x4330000000000000) // a small integer put in its low bits is added to it
LANES(nan, 0x7ff8000000000001)
LANES(infinity, 0x7ff0000000000000)

DATA powers<>+0(SB)/4, $1
DATA powers<>+4(SB)/4, $10
DATA powers<>+8(SB)/4, $100
DATA powers<>+12(SB)/4, $1000
DATA powers<>+16(SB)/4, $10000
DATA powers<>+20(SB)/4, $100000
DATA powers<>+24(SB)/4, $1000000
DATA powers<>+28(SB)/4, $10000000
GLOBL powers<>(SB), RODATA|NOPTR, $32

// CELL loads the two ends and the first word of a row's cell into every lane.
#define CELL(i, ends, word) \
	MOVL         (4*i)(R8), AX; \
	MOVLQSX      (BX)(AX*4), DX; \
	VPBROADCASTQ (BX)(AX*4), ends; \
	VPBROADCASTQ 1(SI)(DX*1), word

#define LANE(i) \
	CELL(i, Y2, Y3); \
	VPBLENDD $(3<<(2*i)), Y2, Y0, Y0; \
	VPBLENDD $(3<<(2*i)), Y3, Y1, Y1

// func parseShortAVX2(out *float64, data *byte, ends, rows *int32, count int, marks uint64) (all bool)
TEXT ·parseShortAVX2(SB), NOSPLIT, $0-49
	MOVQ         out+0(FP), DI
	MOVQ         data+8(FP), SI
	MOVQ         ends+16(FP), BX
	MOVQ         rows+24(FP), R8
	MOVQ         count+32(FP), CX
	MOVQ         marks+40(FP), AX
	VMOVQ        AX, X14
	VPBROADCASTQ X14, Y14
	VPXOR        Y15, Y15, Y15
	VPCMPEQB     Y13, Y13, Y13 // clear in a lane once it declines a cell
	VMOVDQU      eight<>(SB), Y12
	VMOVDQU      twoTo52<>(SB), Y11
	VMOVDQU      ones<>(SB), Y10

four:
	CELL(0, Y0, Y1)
	LANE(1)
	LANE(2)
	LANE(3)

	// Y0 is the length, Y1 the word, and Y2 is not 0 for a cell to decline.
	VPSLLQ   $32, Y0, Y2
	VPSUBD   Y2, Y0, Y0
	VPSRLQ   $32, Y0, Y0
	VPSUBQ   one<>(SB), Y0, Y0
	VPXOR    zeros<>(SB), Y1, Y1
	VPCMPGTQ Y12, Y0, Y2
	VPCMPEQQ Y15, Y0, Y9 // blank

	// Drop a minus, which Y8 records.
	VPAND    firstByte<>(SB), Y1, Y3
	VPCMPEQQ minus<>(SB), Y3, Y8
	VPAND    Y12, Y8, Y3
	VPSRLVQ  Y3, Y1, Y1
	VPADDQ   Y8, Y0, Y0

	// Decline a leading zero, and move the last character to the highest byte.
	VPAND    firstTwo<>(SB), Y1, Y3
	VPCMPEQQ Y15, Y3, Y3
	VPCMPGTQ one<>(SB), Y0, Y4
	VPAND    Y4, Y3, Y3
	VPOR     Y3, Y2, Y2
	VPSUBQ   Y0, Y12, Y3
	VPSLLQ   $3, Y3, Y3
	VPSLLVQ  Y3, Y1, Y1

	// Y4 is the mark's byte, and Y5 the bytes before it. Decline any other byte
	// that is no digit, a second mark, and a cell without digits.
	VPCMPEQB Y14, Y1, Y4
	VPANDN   Y1, Y4, Y1
	VPSUBUSB nines<>(SB), Y1, Y3
	VPOR     Y3, Y2, Y2
	VPAND    Y10, Y4, Y3
	VPSUBQ   one<>(SB), Y3, Y5
	VPAND    Y5, Y3, Y3
	VPOR     Y3, Y2, Y2
	VPCMPEQQ Y15, Y4, Y6 // no mark
	VPSUBQ   Y6, Y0, Y0
	VPCMPEQQ one<>(SB), Y0, Y3
	VPANDN   Y3, Y9, Y3
	VPOR     Y3, Y2, Y2

	// Close the mark's gap, and join the digits.
	VPAND      Y5, Y1, Y3
	VPANDN     Y1, Y5, Y1
	VPANDN     Y12, Y6, Y6
	VPSLLVQ    Y6, Y3, Y3
	VPOR       Y3, Y1, Y1
	VPMADDUBSW tens<>(SB), Y1, Y1
	VPMADDWD   hundreds<>(SB), Y1, Y1
	VPSRLQ     $32, Y1, Y3
	VPMULUDQ   tenThousand<>(SB), Y1, Y1
	VPADDQ     Y3, Y1, Y1
	VPOR       Y11, Y1, Y1
	VSUBPD     Y11, Y1, Y1

	// Divide by ten for each byte after the mark. Adding 0 turns -0 into 0.
	VPOR     Y4, Y5, Y5
	VPANDN   Y10, Y5, Y5
	VPSADBW  Y15, Y5, Y5
	VPERMD   powers<>(SB), Y5, Y5
	VPBLENDD $0xaa, Y11, Y5, Y5
	VSUBPD   Y11, Y5, Y5
	VDIVPD   Y5, Y1, Y1
	VPSLLQ   $63, Y8, Y8
	VPXOR    Y8, Y1, Y1
	VADDPD   Y15, Y1, Y1

	VPCMPEQQ  Y15, Y2, Y2
	VPAND     Y2, Y13, Y13
	VBLENDVPD Y9, nan<>(SB), Y1, Y1
	VMOVDQU   infinity<>(SB), Y3
	VBLENDVPD Y2, Y1, Y3, Y1
	VMOVUPD   Y1, (DI)

	ADDQ $32, DI
	ADDQ $16, R8
	SUBQ $4, CX
	JGT  four

	VMOVMSKPD Y13, AX
	CMPL      AX, $15
	SETEQ     all+48(FP)
	VZEROUPPER
	RET
