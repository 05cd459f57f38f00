#include "textflag.h"

// SUM adds the four counts in Y3 into AX.
#define SUM \
	VEXTRACTI128 $1, Y3, X4     \
	VPADDQ       X4, X3, X3     \
	VMOVQ        X3, AX         \
	VPEXTRQ      $1, X3, BX     \
	ADDQ         BX, AX         \
	VZEROUPPER

// The ones in each half of a byte are looked up with a shuffle, 64 bytes a turn.
TEXT ·countAVX2(SB), NOSPLIT, $0-32
	MOVQ         b_base+0(FP), SI
	MOVQ         b_len+8(FP), CX
	MOVQ         $0x0302020102010100, AX
	VMOVQ        AX, X0
	MOVQ         $0x0403030203020201, AX
	VPINSRQ      $1, AX, X0, X0
	VINSERTI128  $1, X0, Y0, Y0
	MOVQ         $0x0f, AX
	VMOVQ        AX, X1
	VPBROADCASTB X1, Y1
	VPXOR        Y2, Y2, Y2
	VPXOR        Y3, Y3, Y3

next:
	VMOVDQU (SI), Y4
	VMOVDQU 32(SI), Y6
	VPSRLW  $4, Y4, Y5
	VPSRLW  $4, Y6, Y7
	VPAND   Y1, Y4, Y4
	VPAND   Y1, Y5, Y5
	VPAND   Y1, Y6, Y6
	VPAND   Y1, Y7, Y7
	VPSHUFB Y4, Y0, Y4
	VPSHUFB Y5, Y0, Y5
	VPSHUFB Y6, Y0, Y6
	VPSHUFB Y7, Y0, Y7
	VPADDB  Y4, Y5, Y4
	VPADDB  Y6, Y7, Y6
	VPADDB  Y4, Y6, Y4
	VPSADBW Y2, Y4, Y4
	VPADDQ  Y4, Y3, Y3
	ADDQ    $64, SI
	SUBQ    $64, CX
	JNZ     next

	SUM
	MOVQ AX, ret+24(FP)
	RET

TEXT ·countAVX512(SB), NOSPLIT, $0-32
	MOVQ  b_base+0(FP), SI
	MOVQ  b_len+8(FP), CX
	VPXOR Y3, Y3, Y3

next:
	VPOPCNTQ (SI), Z4
	VPADDQ   Z4, Z3, Z3
	ADDQ     $64, SI
	SUBQ     $64, CX
	JNZ      next

	VEXTRACTI64X4 $1, Z3, Y4
	VPADDQ        Y4, Y3, Y3
	SUM
	MOVQ AX, ret+24(FP)
	RET
