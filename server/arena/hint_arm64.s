#include "textflag.h"

TEXT ·prefetch(SB), NOSPLIT, $0-8
	MOVD p+0(FP), R0
	PRFM (R0), PLDL1KEEP
	RET

TEXT ·prefetchForWrite(SB), NOSPLIT, $0-8
	MOVD p+0(FP), R0
	PRFM (R0), PSTL1KEEP
	RET

TEXT ·prefetchAll(SB), NOSPLIT, $0-32
	MOVD base+0(FP), R0
	MOVD refs_base+8(FP), R1
	MOVD refs_len+16(FP), R2

next:
	CBZ    R2, done
	MOVD.P 8(R1), R3
	ADD    R0, R3
	PRFM   (R3), PLDL1KEEP
	SUB    $1, R2
	B      next

done:
	RET
