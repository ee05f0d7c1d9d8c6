#include "textflag.h"

TEXT ·prefetchAll(SB), NOSPLIT, $0-40
	MOVQ base+0(FP), DI
	MOVQ items_base+8(FP), SI
	MOVQ items_len+16(FP), CX
	MOVQ size+32(FP), DX
	JMP  test

next:
	MOVL       (SI), AX
	IMULQ      DX, AX
	PREFETCHT0 (DI)(AX*1)
	ADDQ       $4, SI

test:
	DECQ CX
	JGE  next
	RET
