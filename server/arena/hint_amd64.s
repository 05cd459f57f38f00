#include "textflag.h"

TEXT ·prefetch(SB), NOSPLIT, $0-8
	MOVQ       p+0(FP), AX
	PREFETCHT0 (AX)
	RET

TEXT ·prefetchForWrite(SB), NOSPLIT, $0-8
	MOVQ p+0(FP), AX

	// PREFETCHW (AX), which the assembler lacks.
	BYTE $0x0f; BYTE $0x0d; BYTE $0x08
	RET

TEXT ·prefetchAll(SB), NOSPLIT, $0-32
	MOVQ base+0(FP), AX
	MOVQ refs_base+8(FP), SI
	MOVQ refs_len+16(FP), CX
	JMP  test

next:
	MOVQ       (SI), DX
	PREFETCHT0 (AX)(DX*1)
	ADDQ       $8, SI

test:
	DECQ CX
	JGE  next
	RET
